#!/usr/bin/env bash
# Builds the fuzz targets under ASan and UBSan, seeds them, and runs them side by side.
# Usage: tests/fuzz/run.sh [SECONDS [CMAKE_OPTION...]]. Corpora, logs and findings stay in build/fuzz/runs.
set -euo pipefail

seconds=${1:-600}
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$root/build/fuzz
targets=(c1 bincode key request_file)
clang=${CLANG:-clang-19}

# An earlier `make` has found blst already.
blst=$(grep -s '^FETCHCONTENT_SOURCE_DIR_BLST:' "$root/build/CMakeCache.txt" || true)
cmake -S "$root" -B "$build" -DCMAKE_C_COMPILER="$clang" -DCMAKE_CXX_COMPILER="${clang/clang/clang++}" \
    -DCUZK_FUZZ=ON -DCUZK_CUDA=OFF -DCUZK_SANITIZE=address,undefined ${blst:+"-D$blst"} "${@:2}"
cmake --build "$build" --parallel "$(nproc)" --target fuzz_seeds "${targets[@]/#/fuzz_}"

mkdir -p "$build/runs"
cd "$build/runs"
../tests/fuzz/fuzz_seeds

pids=()
for target in "${targets[@]}"; do
    "../tests/fuzz/fuzz_$target" "$target" -max_total_time="$seconds" -timeout=60 -rss_limit_mb=1024 \
        -artifact_prefix="$target-" >"$target.log" 2>&1 &
    pids+=($!)
done

status=0
for i in "${!targets[@]}"; do
    if wait "${pids[i]}"; then
        echo "${targets[i]}: $(tail -n 1 "${targets[i]}.log")"
    else
        echo "${targets[i]}: FAILED, see $PWD/${targets[i]}.log"
        status=1
    fi
done
exit "$status"
