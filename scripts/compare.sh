#!/usr/bin/env bash
# Times cuzk beside bellperson, on the same keys and request. Usage: scripts/compare.sh cpu|cuda CIRCUIT...
# cpu times a whole prove command of each. cuda gives supraseal-c2 one partition, and cuzk all of them.
# CUZK names the program, build/cuzk by default. The keys go under TMPDIR, one circuit's at a time.
source "$(dirname "$0")/common.sh"

[[ ${1-} =~ ^(cpu|cuda)$ && $# -ge 2 ]] || die "usage: scripts/compare.sh cpu|cuda CIRCUIT..."
device=$1
shift
cuzk=${CUZK:-build/cuzk}
features=()
[[ $device == cpu ]] || features=(--features supraseal)
reference=$(scripts/reference.sh "${features[@]}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
TIMEFORMAT='%R s in all, %U s of CPU'

for circuit; do
    rm -rf "${work:?}"/*
    "$cuzk" setup "$circuit" --params "$work/keys" --log-level error
    "$cuzk" sample "$circuit" --seed 1 -o "$work/request.json"
    options=(--params "$work/keys" --allow-dev-params --device "$device" --log-level error)
    if [[ $device == cpu ]]; then
        echo "== $circuit: cuzk"
        time "$cuzk" prove "$work/request.json" -o "$work/cuzk.proof" "${options[@]}"
        "$reference" verify "$work/request.json" "$work/cuzk.proof" --params "$work/keys"
        echo "== $circuit: bellperson"
        time "$reference" prove "$work/request.json" -o "$work/bellperson.proof" --params "$work/keys"
        "$cuzk" verify "$work/request.json" "$work/bellperson.proof" --params "$work/keys"
    else
        echo "== $circuit: cuzk, every partition"
        "$cuzk" bench "$circuit" --count 2 --seed 1 "${options[@]}"
        echo "== $circuit: bellperson with supraseal-c2, one partition"
        "$reference" supraseal "$work/request.json" --params "$work/keys"
    fi
done
