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

# A server that is too old has to be told so by the first take, whatever its rule.
prefix=$PWD/build/newest/old-redis
micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge 'redis-server<7'
socket=$(mktemp -d)/socket
"$prefix/bin/redis-server" --port 0 --unixsocket "$socket" --save '' >/dev/null &
trap 'kill $!; rm -rf "${socket%/*}"' EXIT
timeout 30 sh -c "until [ -S '$socket' ]; do sleep 0.1; done"
for rule in 5/min '5/min bucket' '5/min sliding'; do
    answer=$(build/ration take key "$rule" --store "unix://$socket" 2>&1) || true
    grep 'too old' <<<"$answer"
done
