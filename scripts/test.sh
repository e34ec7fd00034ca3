#!/usr/bin/env bash
# Runs a build folder's tests, then lists and judges their skips. Usage: test.sh FOLDER [ctest options]
source "$(dirname "$0")/common.sh"

folder=${1:?usage: test.sh FOLDER [ctest options]}
shift
records=$folder/Testing/skips
rm -rf "$records"
mkdir -p "$records"

verdict=0
ctest --test-dir "$folder" --output-on-failure --no-tests=error "$@" || verdict=1
find "$records" -type f -exec cat {} + | sort | scripts/judge-skips.sh || verdict=1
exit $verdict
