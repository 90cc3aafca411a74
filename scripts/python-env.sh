#!/bin/sh
# Usage: scripts/python-env.sh GROUP...     (test, lint, bench, chat, llama, torch, wheel)
#
# Makes or updates build/venv, or the folder that UNCANNY_VENV names, with the dependency groups of
# pyproject.toml. When they are all there already, this needs no network.
set -eu

root=$(dirname -- "$(dirname -- "$(readlink -f -- "$0")")")
venv=${UNCANNY_VENV:-$root/build/venv}

if [ $# = 0 ]; then
    echo "usage: $0 GROUP...  where a group is test, lint, bench, chat, llama, torch or wheel" >&2
    exit 2
fi
for group in "$@"; do
    shift
    set -- "$@" --group "$root/pyproject.toml:$group"
done

echo "Checking the Python packages in $venv"
"$venv/bin/python" -c 'import pip' 2>/dev/null || python3 -m venv "$venv"
export PIP_DISABLE_PIP_VERSION_CHECK=1
"$venv/bin/python" -m pip install -q 'pip>=25.1' # The first to read dependency groups.
"$venv/bin/python" -m pip install -q "$@"
