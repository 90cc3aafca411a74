#!/usr/bin/env bash
# Builds the example into the current folder and runs it with this script's arguments. Source
# ascend-toolkit/set_env.sh first.
set -euo pipefail
: "${ASCEND_HOME_PATH:?source ascend-toolkit/set_env.sh first}"

"${CXX:-c++}" -O2 "$(dirname "$0")/layer_norm.cpp" -o layer_norm_demo \
    -I "$ASCEND_HOME_PATH/include" -L "$ASCEND_HOME_PATH/lib64" -lascendcl -lnnopbase -lopapi
./layer_norm_demo "$@"
