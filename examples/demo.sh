#!/usr/bin/env bash
# usage: examples/demo.sh [PATH OF THE ration COMMAND]
# Several processes share one limit through a file, with no server.
set -euo pipefail

command=$(realpath "$(command -v "${1:-ration}")")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
ln -s "$command" "$scratch/ration"
export PATH=$scratch:$PATH RATION_STORE=file:$scratch/demo.ration

# show EXPLANATION COMMAND: prints both, and runs the command. A refusal is no failure here.
show() {
    printf '\n# %s\n$ %s\n' "$1" "$2"
    bash -c "$2" || (($? == 1))
}

show "20 processes start together against one limit of 5 a minute, and exactly 5 pass." \
    "for i in {1..20}; do ration take alice 5/min & done | cut -d : -f 1 | sort | uniq -c"

show "The count outlives them. Another process learns when to come back." \
    "ration take alice 5/min"

show "Another key has a count of its own, and programs can have the answer as JSON." \
    "ration take bob 5/min --json"

show "8 jobs start together and share a budget of 4 a second, so each waits its turn." \
    "seq 8 | xargs -P 8 -I {} ration run api '4/s bucket burst=1' -- date '+job {} ran at %T.%2N'"

show "All of it lives in one file." \
    "ration stats"
