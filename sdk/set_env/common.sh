# shellcheck shell=bash
# Source this file to select the Uncanny SDK that holds it.
#
# It runs inside the caller's shell (bash, zsh or dash, perhaps under `set -eu`), so it changes no
# option, argument or folder, and leaves behind only what it exports.

if [ -n "${BASH_VERSION:-}" ]; then
    eval '_uncanny_file=${BASH_SOURCE[0]}'
elif [ -n "${ZSH_VERSION:-}" ]; then
    eval '_uncanny_file=${(%):-%x}'
else
    # dash does not name the file that it is reading, but holds it open. $$ is wrong in a subshell.
    IFS=' ' read -r _uncanny_pid _uncanny_file </proc/self/stat
    _uncanny_file=$(find "/proc/$_uncanny_pid/fd" -lname '*/set_env.sh' | sort -V | tail -n 1)
    unset _uncanny_pid
fi
_uncanny_here=$(readlink -f -- "$_uncanny_file") || :
_uncanny_here=${_uncanny_here%/*}
unset _uncanny_file

case $_uncanny_here in
'' | *:*)
    echo "set_env.sh: source this file from a folder with no ':' in its path" >&2
    unset _uncanny_here
    return 1
    ;;
esac

# Puts folder $2 first in the list named $1, and drops its other mentions and those of folder $3.
_uncanny_prepend() {
    local list folder
    eval "list=\${$1:-}"
    list=:$list:
    for folder in "$2" "${3:-$2}"; do
        while [ "${list#*":$folder:"}" != "$list" ]; do
            list=${list%%":$folder:"*}:${list#*":$folder:"}
        done
    done
    # An empty entry at the end would mean the current folder.
    case $list in
    : | ::) export "$1=$2" ;;
    *) export "$1=$2${list%:}" ;;
    esac
}

