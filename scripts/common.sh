# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Downloads outlive a checkout, so that a second build is quick.
cache=${CUZK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cuzk}

say() { echo "cuzk: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# at_least VERSION LEAST
at_least() { printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }

# The compute capabilities of this machine's cards, such as 90.
cards() {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | grep -xE '[0-9]+' | sort -u || true
}

# What is linked against a glibc newer than Debian 12's does not run on Ubuntu 22.04.
can_build_release() { at_least 2.36 "$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)"; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

refresh_packages() {
    [[ -n ${packages_refreshed-} ]] || as_root apt-get update -qq >&2
    packages_refreshed=1
}

# Installs those of the packages that are missing.
install_packages() {
    local package missing=()
    (($#)) || return 0
    if ! have apt-get; then
        say "this is not Debian or Ubuntu, so see to the equivalents of these packages yourself: $*"
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || have sudo || die "as root, run: apt-get install ${missing[*]}"
    say "installing ${missing[*]}"
    refresh_packages
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# install_tools COMMAND:PACKAGE... leaves alone a command that is on PATH, wherever it came from.
install_tools() {
    local pair wanted=()
    for pair; do have "${pair%%:*}" || wanted+=("${pair#*:}"); done
    install_packages "${wanted[@]}"
}

# Debian 12's plain Rust packages are too old; it keeps current ones under the suffix -web.
install_rust_tools() {
    local pair suffix=
    for pair; do
        have "${pair%%:*}" && continue
        if have apt-get; then
            refresh_packages
            if apt-cache show cargo-web &>/dev/null; then suffix=-web; fi
        fi
        pair=${pair#*:}
        install_packages ca-certificates "${pair/\%/$suffix}"
    done
}

# install_wheels NAME [pip arguments] prints the folder in the cache that holds them.
install_wheels() {
    local name=$1 folder
    folder=$cache/$name-$(cksum <<<"$*" | cut -d' ' -f1)
    shift
    if [[ ! -d $folder ]]; then
        python3 -m pip --version &>/dev/null || install_packages python3-pip ca-certificates
        say "fetching $name"
        rm -rf "$folder.part"
        PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --target "$folder.part" "$@" >&2
        mv "$folder.part" "$folder"
    fi
    echo "$folder"
}

# Prints the path of compute-sanitizer. It cannot be fetched as nvcc is: the one in NVIDIA's wheel starts no program.
find_sanitizer() {
    PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer ||
        die "compute-sanitizer is not on PATH: install NVIDIA's CUDA toolkit, or its package cuda-sanitizer-13-0"
}
