#!/usr/bin/env bash
# Guards the ABI of libration.so. New functions and enumerators pass; any other change fails.
set -euo pipefail
here=$(dirname "$0")

usage() {
    cat >&2 <<END
usage: $0 check|record LIBRARY [BASELINE]

  check    compare the library with the baseline (default: libration.abi, beside this script)
  record   make it the baseline, after adding a function or an enumerator
END
    exit 2
}

(($# == 2 || $# == 3)) || usage
library=$2
baseline=${3:-$here/libration.abi}
described=$(mktemp)
trap 'rm "$described"' EXIT

# Only what ration.h shows, and nothing of the machine or of the source's layout.
abidw --headers-dir "$here/../include" --drop-private-types --exported-interfaces-only \
    --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture --no-elf-needed \
    --type-id-style hash --out-file "$described" "$library"
if ! grep -q '<function-decl' "$described"; then
    echo "$0: $library has no debug information, so its types cannot be seen; build with -g" >&2
    exit 1
fi

case $1 in
check) abidiff --no-default-suppression --no-added-syms "$baseline" "$described" ;;
record) cat "$described" >"$baseline" ;;
*) usage ;;
esac
