#!/usr/bin/env bash
# Usage: examples/demo.sh SDK_PREFIX WORK_FOLDER
# Builds the examples and a new kernel project against an installed SDK, as a user would, and runs
# them. Each checks its own results.
set -euo pipefail

examples=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=/dev/null
source "$1/ascend-toolkit/set_env.sh"
# shellcheck source=/dev/null
source "$1/nnal/atb/set_env.sh"
mkdir -p "$2"
cd "$2"

printf '== ATB activations\n'
"$examples/activation/build.sh"
printf '\n== More of ATB\n'
"$examples/atb/build.sh"
printf '\n== aclnnFastLayerNorm\n'
"$examples/layer_norm/build.sh"
printf '\n== An Ascend C kernel\n'
rm -rf sigmoid_kernel
uncanny new sigmoid_kernel --template sigmoid >/dev/null
uncanny cc -O2 sigmoid_kernel/src/*.cpp -o kernel
./kernel
printf '\n== This SDK\n'
uncanny info
