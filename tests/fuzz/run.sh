#!/usr/bin/env bash
# Builds the fuzz targets under ASan and UBSan, seeds them, and runs them side by side.
# Usage: tests/fuzz/run.sh [SECONDS [libFuzzer options]]. Corpora, logs and findings stay in build-fuzz/runs.
source "$(dirname "$0")/../../scripts/common.sh"

seconds=${1:-600}
scripts/setup.sh build fuzz
CUDA=off scripts/configure.sh build-fuzz -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
    -DCUZK_FUZZ=ON -DCUZK_SANITIZE=address,undefined
cmake --build build-fuzz --parallel "$(nproc)" --target fuzzers

sources=$PWD/tests/fuzz
mkdir -p build-fuzz/runs
cd build-fuzz/runs
../tests/fuzz/fuzz_seeds

declare -A pids
for source in "$sources"/fuzz_*.c; do
    target=$(basename "${source##*/fuzz_}" .c)
    "../tests/fuzz/fuzz_$target" "$target" -max_total_time="$seconds" -timeout=60 -rss_limit_mb=1024 \
        -artifact_prefix="$target-" "${@:2}" >"$target.log" 2>&1 &
    pids[$target]=$!
done

status=0
for target in "${!pids[@]}"; do
    if wait "${pids[$target]}"; then
        echo "$target: $(tail -n 1 "$target.log")"
    else
        tail -n 80 "$target.log"
        echo "$target: FAILED, see $PWD/$target.log"
        status=1
    fi
done
exit "$status"
