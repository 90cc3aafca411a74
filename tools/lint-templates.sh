#!/bin/sh
# Runs clang-tidy on each kind of template, as `uncanny new` writes it and `uncanny cc` rewrites it.
# Usage: tools/lint-templates.sh BUILD_FOLDER
set -eu

settings=$(cd "$(dirname "$0")/.." && pwd)/.clang-tidy
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$1" --prefix "$scratch/sdk" >/dev/null
uncanny=$scratch/sdk/ascend-toolkit/latest/bin/uncanny

cd "$scratch"
for kind in sigmoid reduce matmul; do
    "$uncanny" new "$kind" --template "$kind" >/dev/null
    for source in "$kind"/src/*.cpp; do
        "$uncanny" cc --compiler clang++ -E "$source" -o "$source.ii"
    done
done
printf '%s\n' ./*/src/*.ii | xargs -P "$(nproc)" -I {} \
    clang-tidy --quiet --config-file="$settings" {} -- -x c++ -undef -std=gnu++17
