#!/usr/bin/env bash
# Finds or fetches blst and nvcc, then configures a build folder. Usage: configure.sh FOLDER [CMake flags]
# CUDA is auto, on, pinned or off. CUDA_ARCHITECTURES is auto, release or a CMake list.
source "$(dirname "$0")/common.sh"

# Prints the folder of blst's sources, or nothing to let CMake clone them.
find_blst() {
    local folder
    folder=$cache/blst-$(cksum <cmake/blst-crate/Cargo.lock | cut -d' ' -f1)
    if [[ ! -d $folder ]]; then
        install_rust_tools cargo:cargo%
        # An older cargo would clone the whole index of crates, which is far more than blst itself.
        have cargo && at_least "$(cargo --version | cut -d' ' -f2)" 1.68 || return 0
        say "fetching blst"
        CARGO_REGISTRIES_CRATES_IO_PROTOCOL=sparse cargo vendor --quiet --locked --respect-source-config \
            --manifest-path cmake/blst-crate/Cargo.toml "$folder.part" >&2
        mv "$folder.part/blst/blst" "$folder"
        rm -rf "$folder.part"
    fi
    echo "$folder"
}

system_nvcc() {
    local nvcc
    for nvcc in "${CUDACXX-}" "$(command -v nvcc)" /usr/local/cuda/bin/nvcc; do
        [[ -x $nvcc ]] || continue
        if at_least "$("$nvcc" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')" 12; then
            echo "$nvcc"
            return
        fi
        say "$nvcc is older than CUDA 12, so it is not used"
    done
}

pinned_nvcc() {
    local toolkit driver
    toolkit=$(install_wheels nvcc --no-deps nvidia-cuda-nvcc==13.0.88 nvidia-cuda-runtime==13.0.96 \
        nvidia-cuda-cccl==13.0.85 nvidia-nvvm==13.0.88 nvidia-cuda-crt==13.0.88)/nvidia/cu13
    ln -sfn lib "$toolkit/lib64" # where CMake looks for cudadevrt
    if driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) &&
        ! at_least "${driver%%$'\n'*}" 580; then
        say "warning: CUDA 13 needs driver 580 or later; to use this GPU, update it or install CUDA 12's nvcc"
    fi
    echo "$toolkit/bin/nvcc"
}

# Prints the path of nvcc, or nothing for a build without CUDA.
find_nvcc() {
    local nvcc
    case ${CUDA:=auto} in
    off) ;;
    pinned) pinned_nvcc ;;
    auto | on)
        nvcc=$(system_nvcc)
        if [[ -z $nvcc && ($CUDA == on || -n $(cards)) ]]; then nvcc=$(pinned_nvcc); fi
        echo "$nvcc"
        ;;
    *) die "CUDA is '$CUDA': use auto, on, pinned or off" ;;
    esac
}

# Each architecture adds minutes, so build for the cards that are here. PTX serves where there is none, or nvcc knows
# none of them.
architectures() {
    local card known list=()
    known=$("$1" --list-gpu-code)
    for card in $(cards); do
        if ((card >= 75)) && grep -qx "sm_$card" <<<"$known"; then list+=("$card-real"); else list+=(75-virtual); fi
    done
    printf '%s\n' "${list[@]:-75-virtual}" | sort -u | paste -sd';'
}

folder=${1:?usage: configure.sh FOLDER [CMake flags]}
shift
blst=$(find_blst)
nvcc=$(find_nvcc)
flags=("-DFETCHCONTENT_SOURCE_DIR_BLST=$blst")
if [[ -z $nvcc ]]; then
    flags+=(-DCUZK_CUDA=OFF)
else
    flags+=(-DCUZK_CUDA=ON "-DCMAKE_CUDA_COMPILER=$nvcc")
    case ${CUDA_ARCHITECTURES:=auto} in
    auto) flags+=("-DCMAKE_CUDA_ARCHITECTURES=$(architectures "$nvcc")") ;;
    release) flags+=(-UCMAKE_CUDA_ARCHITECTURES) ;;
    *) flags+=("-DCMAKE_CUDA_ARCHITECTURES=$CUDA_ARCHITECTURES") ;;
    esac
    # When the compiler changes, CMake starts afresh by itself, but forgets these flags.
    previous=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "$folder/CMakeCache.txt" 2>/dev/null || true)
    [[ -z $previous || $previous == "$nvcc" ]] || rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
fi
CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$folder" --log-level=NOTICE "${flags[@]}" "$@"
