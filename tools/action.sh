#!/usr/bin/env bash
# The one step of action.yml: builds and installs the SDK, and selects it for the job's later steps.
set -euo pipefail
source_folder=$(dirname "$(dirname "$(realpath -- "$0")")")

refuse() {
    echo "::error::$1"
    exit 1
}

# The runner reads its files by line, so a line break in an input would set a variable of its own.
case $INPUT_PREFIX$INPUT_SOC in *[$'\r\n']*) refuse "an input holds a line break" ;; esac
case $INPUT_CXX_ABI in 0 | 1) ;; *) refuse "cxx-abi must be 0 or 1" ;; esac
prefix=${INPUT_PREFIX:-$RUNNER_TEMP/uncanny}
prefix=$(realpath -m -- "${prefix/#\~\//"$HOME/"}")
case $prefix in *:*) refuse "prefix holds a ':', which no search path can" ;; esac

"$source_folder/scripts/install-packages.sh" build
"$source_folder/scripts/install-packages.sh" gloo json ||
    echo "::warning::Gloo could not be installed, so the SDK may have no HCCL"
build=$(mktemp -d "$RUNNER_TEMP/uncanny-build-XXXXXX")
cmake -S "$source_folder" -B "$build" -DUNCANNY_CUDA=OFF
cmake --build "$build" --parallel "$(nproc)"
cmake --install "$build" --prefix "$prefix" >/dev/null
rm -rf "$build"

declare -A before
for name in $(compgen -e); do
    before[$name]=${!name}
done
# shellcheck source=/dev/null
source "$prefix/ascend-toolkit/set_env.sh"
# shellcheck source=/dev/null
source "$prefix/nnal/atb/set_env.sh" --cxx_abi="$INPUT_CXX_ABI"
if [ -n "$INPUT_SOC" ]; then
    export UNCANNY_SOC=$INPUT_SOC
fi
uncanny info # refuses an unknown chip

for name in $(compgen -e); do
    if [[ $name != PATH && ${before[$name]-} != "${!name}" ]]; then
        printf '%s=%s\n' "$name" "${!name}"
    fi
done >>"$GITHUB_ENV"
printf '%s\n' "$ASCEND_HOME_PATH/bin" >>"$GITHUB_PATH"
printf 'prefix=%s\n' "$prefix" >>"$GITHUB_OUTPUT"
