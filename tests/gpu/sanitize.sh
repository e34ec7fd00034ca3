#!/usr/bin/env bash
# Usage: sanitize.sh TOOL COMMAND... runs the command under compute-sanitizer, and fails on any finding.
source "$(dirname "$0")/../../scripts/common.sh"

sanitizer=$(find_sanitizer)
# The suite checks each CUDA call's status itself, and makes some fail on purpose.
# The tool keeps its records of each launch in RAM until the stream is synchronized, so their number is bounded.
exec "$sanitizer" --tool "$1" --error-exitcode 1 --report-api-errors no --force-synchronization-limit 32 "${@:2}"
