#!/usr/bin/env bash
# Usage: launch.sh RECORD COMMAND... CTest runs every test through this.
# Lists what the command skipped in the file RECORD. A skip turns success into status 77, but never hides a failure.
set -uo pipefail
record=$1
shift

output=$(mktemp) || exit
trap 'rm -f "$output"' EXIT
"$@" 2>&1 | tee "$output"
status=${PIPESTATUS[0]}

mkdir -p "$(dirname "$record")" || exit
awk -v test="${record##*/}" -v status="$status" -f "$(dirname "$0")/skips.awk" "$output" >"$record" || exit
if ((status == 0)) && [[ -s $record ]]; then status=77; fi
exit "$status"
