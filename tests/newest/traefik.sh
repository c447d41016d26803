#!/usr/bin/env bash
# Runs deploy/traefik.yml with conda-forge's Traefik, which Debian does not package.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix=$PWD/build/newest/traefik
[[ -x $prefix/bin/traefik ]] ||
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge traefik
"$prefix/bin/traefik" version

TRAEFIK=$prefix/bin/traefik RATION=$PWD/build/ration RATION_BUILD=$PWD/build RATION_SOURCE=$PWD \
    PYTHONPATH=tests python3 -B tests/gateways/test_traefik.py
