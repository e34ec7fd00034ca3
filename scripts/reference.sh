#!/usr/bin/env bash
# Builds tools/reference, with any further arguments for cargo, and prints its path. CUZK_REFERENCE names a built one.
source "$(dirname "$0")/common.sh"

if [[ -n ${CUZK_REFERENCE-} ]]; then
    [[ -x $CUZK_REFERENCE ]] || die "CUZK_REFERENCE is $CUZK_REFERENCE, which is not a program"
    realpath "$CUZK_REFERENCE"
    exit
fi
install_rust_tools cargo:cargo%
at_least "$(cargo --version | cut -d' ' -f2)" 1.87 || die "tools/reference needs Rust 1.87 or later: get it with rustup"
say "building tools/reference, which takes minutes the first time"
cargo build --quiet --release --locked --manifest-path tools/reference/Cargo.toml --target-dir "$cache/reference" \
    "$@" >&2
echo "$cache/reference/release/reference"
