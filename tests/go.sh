#!/usr/bin/env bash
# Usage: go.sh MODULE ARGUMENTS... runs Go in that folder of tests, making static programs unless a file
# named environment there says otherwise.
# Exit status 77 if there is no Go that can.
set -euo pipefail
cd "$(dirname "$0")"
cd "$1"
shift
export CGO_ENABLED=0
if [[ -f environment ]]; then
    set -a
    # shellcheck source=/dev/null
    source environment
    set +a
fi

if ! go list -m >/dev/null 2>&1; then
    echo "skipped: this needs Go $(sed -n 's/^go //p' go.mod) or later"
    exit 77
fi
# Without -v, Go says nothing of a skip.
if [[ $1 == test ]]; then set -- test -v "${@:2}"; fi
exec go "$@"
