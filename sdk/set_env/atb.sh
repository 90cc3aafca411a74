# shellcheck shell=bash disable=SC2154
# A file sourced without arguments sees those of its caller, so unknown ones are ignored.
_uncanny_select_atb() {
    local abi=0 argument folders
    for argument in "$@"; do
        case $argument in --cxx_abi=*) abi=${argument#*=} ;; esac
    done
    if [ "$abi" != 0 ] && [ "$abi" != 1 ]; then
        echo "set_env.sh: --cxx_abi is '$abi'; it must be 0 or 1" >&2
        return 1
    fi
    folders=$_uncanny_here/latest/atb/cxx_abi_
    export ATB_PATH="$_uncanny_here"
    export ATB_HOME_PATH="$folders$abi"
    export ASDOPS_HOME_PATH="$ATB_HOME_PATH"
    _uncanny_prepend LD_LIBRARY_PATH "$ATB_HOME_PATH/lib" "$folders$((1 - abi))/lib"
}

_uncanny_select_atb "$@" && unset _uncanny_here
unset -f _uncanny_prepend _uncanny_select_atb
if [ -n "${_uncanny_here:-}" ]; then
    unset _uncanny_here
    return 1
fi
