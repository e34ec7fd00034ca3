#!/usr/bin/env bash
# The only skips that CI accepts. Prints a pattern for each one whose cause it can see for itself on this machine.
source "$(dirname "$0")/../scripts/common.sh"

has_instructions() { grep -qw "$1" /proc/cpuinfo; }

# The free bytes of the file system in memory, which a test fills with a 56.6 GiB key.
has_small_file_system() { [[ -w /dev/shm ]] && (($(df --output=avail -B1 /dev/shm | tail -n 1) <= 56 << 30)); }

[[ -n $(cards) ]] || echo ': there is no GPU'
[[ -n ${CUZK_TEST_DATA-} ]] || echo ' is not under CUZK_TEST_DATA$'
can_build_release || echo ': this glibc is too new to build a release on$'
has_instructions avx2 && has_instructions fma || echo ': this processor lacks AVX2 or FMA$'
has_instructions avx512ifma || echo ': this processor lacks AVX-512 IFMA$'
have micromamba || echo '^watch_kubernetes: this needs '
has_small_file_system || echo ': there is no file system too small for a WindowPoSt key$'
grep -q Cpus_allowed_list /proc/self/status || echo ': this kernel does not show the affinity mask$'
