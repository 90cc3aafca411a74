#!/usr/bin/env bash
# Builds the example into the current folder and runs it. Source both set_env.sh scripts first.
set -euo pipefail
: "${ASCEND_HOME_PATH:?source ascend-toolkit/set_env.sh first}"
: "${ATB_HOME_PATH:?source nnal/atb/set_env.sh first}"

abi=0
[[ $ATB_HOME_PATH == *cxx_abi_1 ]] && abi=1
"${CXX:-c++}" -O2 -D_GLIBCXX_USE_CXX11_ABI=$abi "$(dirname "$0")/activation.cpp" -o activation_demo \
    -I "$ATB_HOME_PATH/include" -I "$ASCEND_HOME_PATH/include" \
    -L "$ATB_HOME_PATH/lib" -L "$ASCEND_HOME_PATH/lib64" -latb -lascendcl
./activation_demo
