#!/usr/bin/env bash
# Runs the Node package's tests on the oldest release that it supports, and on conda-forge's newest.
# Node-API lets both load the one addon.
set -euo pipefail
cd "$(dirname "$0")/../.."

for package in nodejs=18 nodejs; do
    prefix=$PWD/build/newest/${package/=/-}
    if [[ ! -x $prefix/bin/node ]]; then
        micromamba create --quiet --yes --prefix "$prefix" --override-channels \
            --channel conda-forge "$package"
    fi
    "$prefix/bin/node" --version
    PATH=$prefix/bin:$PATH ctest --test-dir build --output-on-failure --no-tests=error -R '^node_'
done
