#!/usr/bin/env bash
# Packs a finished CMake build as .debs, a wheel and an npm tarball. It compiles nothing.
set -euo pipefail

if (($# != 2)); then
    echo "usage: $0 BUILD_DIRECTORY OUTPUT_DIRECTORY" >&2
    exit 2
fi
source=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
mkdir -p "$2"
output=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cpack --config "$build/CPackConfig.cmake" -B "$scratch/deb" &>"$scratch/log" ||
    { cat "$scratch/log" >&2 && exit 1; }
mv "$scratch"/deb/*.deb "$output"

# From a copy, since setuptools leaves files beside its source and would pack them the next time.
mkdir "$scratch/wheel"
(cd "$source" && cp -r --parents pyproject.toml setup.py LICENSE README.md include/ration.h \
    bindings/python/ration "$scratch/wheel")
python=$(sed -n 's/^RATION_PYTHON_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")
RATION_BUILT_EXTENSION=$build/python/ration/_core.abi3.so "$python" -m pip wheel --quiet \
    --no-build-isolation --no-deps --no-index --no-cache-dir --wheel-dir "$output" "$scratch/wheel"

# Another language adds a bindings/NAME/pack, which takes the same two arguments.
shopt -s nullglob
for pack in "$source"/bindings/*/pack; do
    "$pack" "$build" "$output"
done
ls -1 "$output"
