#!/bin/sh
# Builds build/template_name. Arguments go to CMake, such as -DCMAKE_BUILD_TYPE=Debug.
set -eu

# With no SDK selected, use the one that wrote this project.
[ -n "${ASCEND_HOME_PATH:-}" ] || export ASCEND_HOME_PATH=TEMPLATE_TOOLKIT

cd "$(dirname "$0")/.."
cmake -S . -B build "$@"
cmake --build build --parallel
