#!/bin/sh
# Usage: scripts/install-packages.sh GROUP...     (build, json, gloo, wheel, test, lint, arm, bench, speech)
#
# Installs the system packages that the groups need. Each is probed by using it, so a tool from
# elsewhere counts, and when nothing is missing this needs no root, network or package manager.
# shellcheck disable=SC2317 # The probes are called through `need`.
set -eu

missing=""

# need PACKAGE PROBE...
need() {
    package=$1
    shift
    case " $missing " in *" $package "*) return ;; esac
    "$@" >/dev/null 2>&1 || missing="${missing:+$missing }$package"
}

# CC and CXX are not quoted, since they may hold arguments.
has_c_header() { echo "#include <$1>" | ${CC:-cc} -E -x c -; }
has_cxx_header() { echo "#include <$1>" | ${CXX:-c++} -E -x c++ -; }
has_library() { [ "$(${CC:-cc} -print-file-name="$1")" != "$1" ]; }
has_package() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1")" = installed ]; }
has_python_header() {
    python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
}

need_build() {
    need build-essential has_c_header stdio.h
    need build-essential has_cxx_header cstddef
    need make command -v make
    need cmake command -v cmake
}

# The library opens this when it first reads a JSON file, so only running needs it.
need_json() {
    need libjansson4 has_library libjansson.so.4
}

need_python() {
    need python3-venv python3 -c 'import ensurepip, venv'
    need python3-dev has_python_header
}

need_group() {
    case $1 in
    build) need_build ;;
    json) need_json ;;
    gloo) need libgloo-dev has_cxx_header gloo/config.h ;;
    wheel)
        need_build
        need_python
        need_group gloo
        ;;
    speech) need espeak-ng command -v espeak-ng ;;
    test)
        need_group wheel
        need_json
        need libcmocka-dev has_c_header cmocka.h
        need pkg-config command -v pkg-config
        need zsh command -v zsh
        need iproute2 command -v ip
        ;;
    lint)
        need_group test
        for tool in clang clang-format clang-tidy shellcheck git; do
            need "$tool" command -v "$tool"
        done
        ;;
    arm)
        need_build
        need g++-aarch64-linux-gnu command -v aarch64-linux-gnu-g++
        need qemu-user command -v qemu-aarch64
        need libstdc++6:arm64 has_package libstdc++6:arm64
        ;;
    bench)
        need_group wheel
        need libgomp1 has_library libgomp.so.1
        need libjemalloc2 has_library libjemalloc.so.2
        ;;
    *) usage ;;
    esac
}

usage() {
    echo "usage: $0 GROUP...  where a group is build, json, gloo, wheel, test, lint, arm, bench or speech" >&2
    exit 2
}

[ $# -gt 0 ] || usage
for group in "$@"; do
    need_group "$group"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Install your system's equivalents of these Debian packages: $missing" >&2
    exit 1
fi

steps="apt-get update -q && apt-get install -qy --no-install-recommends $missing"
case $missing in *:arm64*) steps="dpkg --add-architecture arm64 && $steps" ;; esac

echo "Installing $missing"
if [ "$(id -u)" = 0 ]; then
    DEBIAN_FRONTEND=noninteractive sh -c "$steps" && exit
elif command -v sudo >/dev/null; then
    sudo env DEBIAN_FRONTEND=noninteractive sh -c "$steps" && exit
fi
echo "Packages are missing. Run this as root, then try again: $steps" >&2
exit 1
