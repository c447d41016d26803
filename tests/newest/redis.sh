#!/usr/bin/env bash
# Runs the Redis tests and the contract suite against the newest Redis and Valkey of conda-forge.
# It needs micromamba, and a build with tests in build/.
set -euo pipefail
cd "$(dirname "$0")/../.."

for server in redis-server valkey-server; do
    prefix=$PWD/build/newest/$server
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$server"
    export RATION_REDIS_SERVER=$prefix/bin/$server
    "$RATION_REDIS_SERVER" --version
    ctest --test-dir build --output-on-failure --parallel "$(nproc)" --no-tests=error \
        --tests-regex '^(redis_|(contract|differential)_(redis|tls|unix|sentinel|cluster))'
done
