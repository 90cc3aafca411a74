#!/usr/bin/env bash
# Usage: scripts/llama-env.sh SDK FOLDER
#
# Builds llama-cpp-python, unchanged, from its source package: into FOLDER/baseline for the CPU, and
# into FOLDER/cann against the SDK. The two share their objects, so llama.cpp is compiled once.
set -euo pipefail

version=0.3.35
sha256=1139dbb54509074b70893fab8554e3b079aa9f4d312058ce4018ef0019e3de12

root=$(dirname -- "$(dirname -- "$(readlink -f -- "$0")")")
pip=("${UNCANNY_VENV:-$root/build/venv}/bin/python" -m pip --disable-pip-version-check -q)
sdk=$(readlink -f -- "${1:?usage: $0 SDK FOLDER}")
mkdir -p -- "${2:?usage: $0 SDK FOLDER}"
cd -- "$2"

if [ ! -d "llama_cpp_python-$version" ]; then
    "${pip[@]}" download --no-deps --no-build-isolation --no-binary llama-cpp-python \
        "llama-cpp-python==$version"
    sha256sum --check --quiet <<<"$sha256  llama_cpp_python-$version.tar.gz"
    tar -xzf "llama_cpp_python-$version.tar.gz"
fi
ln -sfn "llama_cpp_python-$version" source

# The package's install list misspells ggml-cann, so the libraries are sent to their folder by hand.
build() {
    echo "Building llama-cpp-python $version with GGML_CANN=$2"
    CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)} \
        CMAKE_ARGS="-DGGML_CANN=$2 -DCMAKE_INSTALL_LIBDIR=llama_cpp/lib -DCMAKE_INSTALL_RPATH=\$ORIGIN" \
        "${pip[@]}" install --no-deps --no-build-isolation --upgrade --target "$1" \
        --config-settings "build-dir=$PWD/objects" "./llama_cpp_python-$version"
}

[ -d baseline ] || build baseline OFF
# shellcheck source=/dev/null
source "$sdk/ascend-toolkit/set_env.sh"
build cann ON
