#!/usr/bin/env bash
# Writes ration_arginfo.h from ration.stub.php. Run it with the oldest PHP that is supported.
# PHP's generator would download its parser; this hands it Debian's (php-parser) instead.
set -euo pipefail
cd "$(dirname "$0")"

parser=/usr/share/php/PhpParser
[[ -d $parser ]] || { echo "$0: $parser is missing; install php-parser" >&2; exit 1; }
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

cp "$(php-config --extension-dir)/build/gen_stub.php" "$scratch"
# shellcheck disable=SC2016
version=$(sed -n 's/^ *$version = "\(.*\)";$/\1/p' "$scratch/gen_stub.php")
mkdir -p "$scratch/PHP-Parser-$version/lib"
ln -s "$parser" "$scratch/PHP-Parser-$version/lib"
php "$scratch/gen_stub.php" --force-regeneration ration.stub.php
