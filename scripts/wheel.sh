#!/bin/sh
# Usage: scripts/wheel.sh PYTHON FOLDER [OPTION...]
#
# Writes a manylinux wheel that holds Gloo into FOLDER, on Debian or Ubuntu. PYTHON has the group
# `wheel` of pyproject.toml, and the options are those of its `build`.
set -eu

root=$(dirname -- "$(dirname -- "$(readlink -f -- "$0")")")
if [ $# -lt 2 ]; then
    echo "usage: $0 PYTHON FOLDER [OPTION...]" >&2
    exit 2
fi
python=$1
folder=$2
shift 2
built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT

# auditwheel copies in Gloo and what that needs, so their licences go in too.
mkdir "$built/notices"
gloo=$(c++ -print-file-name=libgloo.so)
for library in libgloo.so.0 $(ldd "$gloo" | awk '/=>/ { print $1 }'); do
    case $library in libc.* | libm.* | libgcc_s.* | libstdc++.*) continue ;; esac
    package=$(dpkg-query --search "*/$library" | sed 's/:.*//; q')
    cp "/usr/share/doc/$package/copyright" "$built/notices/$package.txt"
done

# By way of the source archive, which shows that it is whole.
"$python" -m build --no-isolation --outdir "$built" -Ccmake.define.UNCANNY_CUDA=OFF \
    -Ccmake.define.UNCANNY_GLOO_NOTICES="$built/notices" "$@" "$root"
PATH=$(dirname -- "$python"):$PATH "$python" -m auditwheel repair --wheel-dir "$folder" "$built"/*.whl
