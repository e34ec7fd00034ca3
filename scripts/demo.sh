#!/usr/bin/env bash
# Makes development keys, starts the daemon, proves a sample through it and verifies the proof.
# Usage: demo.sh PROGRAM [CIRCUIT]
source "$(dirname "$0")/common.sh"

cuzk=${1:?usage: demo.sh PROGRAM [CIRCUIT]}
circuit=${2:-porep-2k}
work=$(mktemp -d)
address=unix://$work/cuzk.sock
daemon=
timings=

clean_up() {
    if [[ -n $daemon ]] && kill "$daemon" 2>/dev/null; then wait "$daemon" || true; fi
    rm -rf "$work"
}
trap clean_up EXIT

# step TITLE COMMAND...
step() {
    local title=$1 start=${EPOCHREALTIME/[.,]/} milliseconds
    shift
    printf '\n== %s\n' "$title"
    "$@"
    milliseconds=$(((${EPOCHREALTIME/[.,]/} - start) / 1000))
    timings+=$(printf '\n%4d.%03d s  %s' $((milliseconds / 1000)) $((milliseconds % 1000)) "$title")
}

run() {
    echo "\$ cuzk $*"
    "$cuzk" "$@"
}

start_daemon() {
    local options=(serve --config /dev/null --listen "$address" --params "$work/keys" --allow-dev-params --device auto)
    echo "\$ cuzk ${options[*]} &"
    "$cuzk" "${options[@]}" &
    daemon=$!
    until "$cuzk" status --addr "$address" &>/dev/null; do
        kill -0 "$daemon" 2>/dev/null || die "the daemon did not start"
        sleep 0.1
    done
}

step "Make development keys for $circuit" run setup "$circuit" --params "$work/keys"
step "Make a sample request" run sample "$circuit" --seed 1 -o "$work/request.json"
step "Start the daemon" start_daemon
step "Load the key" run preload "$circuit" --addr "$address"
step "Prove through the daemon" run prove "$work/request.json" -o "$work/proof" --addr "$address"
step "Verify the proof" run verify "$work/request.json" "$work/proof" --params "$work/keys"
kill "$daemon"
wait "$daemon"
printf '\n== Timings%s\n' "$timings"
