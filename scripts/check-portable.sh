#!/usr/bin/env bash
# Checks that a release binary needs nothing but a glibc as old as Ubuntu 22.04's. Usage: check-portable.sh PROGRAM
source "$(dirname "$0")/common.sh"

program=${1:?usage: check-portable.sh PROGRAM}
floor=2.35
others=$(objdump -p "$program" | awk '$1 == "NEEDED" && $2 !~ /^(libc|libm|ld-linux[-a-z0-9]*)\.so/ { print $2 }')
[[ -z $others ]] || die "$program needs shared libraries: $others"
newest=$(objdump -T "$program" | grep -oP 'GLIBC_\K[0-9.]+' | sort --version-sort | tail -n 1)
at_least $floor "$newest" || die "$program needs glibc $newest, above $floor: build it on Debian 12, or in the Dockerfile's first stage, as docs/install.md shows"
say "$program needs only glibc $newest"
