#!/usr/bin/env bash
# Usage: with-card.sh COMMAND... Exit status 77 if there is no card to run it on.
source "$(dirname "$0")/../../scripts/common.sh"

if [[ -z $(cards) ]]; then
    echo "skipped: there is no GPU: nvidia-smi lists none"
    exit 77
fi
exec "$@"
