#!/bin/sh
# Usage: scripts/onednn.sh FOLDER VENV
#
# Installs the benchmark's oneDNN in FOLDER, and prints where its CMake package is. Only conda-forge
# has a current build for OpenMP; the last one on PyPI, which VENV has, is from 2023.
set -eu

version=3.13.4
folder=${1:?usage: $0 FOLDER VENV}
venv=${2:?usage: $0 FOLDER VENV}

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
if [ -n "$conda" ] && [ ! -d "$folder/lib/cmake/dnnl" ]; then
    "$conda" create -q -y -p "$folder" --override-channels -c conda-forge "onednn=$version=omp*" >&2
fi
if [ ! -d "$folder/lib/cmake/dnnl" ]; then
    echo "oneDNN $version needs micromamba, mamba or conda. Using PyPI's older, slower one." >&2
    folder=$venv
fi
echo "$folder/lib/cmake/dnnl"
