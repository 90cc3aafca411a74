#!/usr/bin/env bash
# Usage: build.sh [NAME...]
# Builds those examples, or all, into the current folder, and runs them. Source both set_env.sh
# scripts first.
set -euo pipefail
: "${ASCEND_HOME_PATH:?source ascend-toolkit/set_env.sh first}"
: "${ATB_HOME_PATH:?source nnal/atb/set_env.sh first}"

abi=0
[[ $ATB_HOME_PATH == *cxx_abi_1 ]] && abi=1
[ $# -gt 0 ] || set -- rms_norm rope linear two_streams aclnn_in_graph
for name in "$@"; do
    "${CXX:-c++}" -g -D_GLIBCXX_USE_CXX11_ABI=$abi "$(dirname "$0")/$name.cpp" -o "${name}_demo" \
        -I "$ATB_HOME_PATH/include" -I "$ASCEND_HOME_PATH/include" \
        -L "$ATB_HOME_PATH/lib" -L "$ASCEND_HOME_PATH/lib64" -latb -lascendcl -lnnopbase -lopapi
    "./${name}_demo"
done
