#!/usr/bin/env bash
# Builds the extension with phpize for conda-forge's newest PHP, and runs the .phpt tests on it.
# Those in bindings/php/tests/phpredis are left out, since conda-forge has no phpredis.
set -euo pipefail
cd "$(dirname "$0")/../.."

newest=$PWD/build/newest/php
if [[ ! -x $newest/bin/php ]]; then
    micromamba create --quiet --yes --prefix "$newest" --override-channels --channel conda-forge php
fi
"$newest/bin/php" --version

# A copy, so that the checkout is not left configured for this PHP.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
PYTHONPATH=tests RATION_SOURCE=$PWD RATION_BUILD='' RATION='' python3 -B -c '
import pathlib, sys, install.source
install.source.copy_source(pathlib.Path(sys.argv[1]))' "$scratch/ration"

cd "$scratch/ration/bindings/php"
"$newest/bin/phpize" >/dev/null
./configure --quiet --with-php-config="$newest/bin/php-config" >/dev/null
make --silent --jobs "$(nproc)" EXTRA_CFLAGS="-Wall -Werror" >/dev/null
NO_INTERACTION=1 make --silent test TESTS="--no-color --show-diff $(echo tests/*.phpt)" |
    tee "$scratch/log"
grep -qE '^Tests skipped +: +0 ' "$scratch/log"
