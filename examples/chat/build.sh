#!/usr/bin/env bash
# Builds chat_demo, the program of one rank, into the current folder. Source both set_env.sh scripts
# first.
set -euo pipefail
: "${ASCEND_HOME_PATH:?source ascend-toolkit/set_env.sh first}"
: "${ATB_HOME_PATH:?source nnal/atb/set_env.sh first}"

abi=0
[[ $ATB_HOME_PATH == *cxx_abi_1 ]] && abi=1
"${CXX:-c++}" -std=c++17 -Og -g -D_GLIBCXX_USE_CXX11_ABI=$abi "$(dirname "$0")/rank.cpp" -o chat_demo \
    -I "$ATB_HOME_PATH/include" -I "$ASCEND_HOME_PATH/include" \
    -L "$ATB_HOME_PATH/lib" -L "$ASCEND_HOME_PATH/lib64" -latb -lhccl -lascendcl
