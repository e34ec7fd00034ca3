#!/usr/bin/env bash
# Installs what is missing from a Debian or Ubuntu machine. Usage: setup.sh [build] [test] [lint]
source "$(dirname "$0")/common.sh"

for purpose; do
    case $purpose in
    build)
        install_tools cc:gcc c++:g++ make:make cmake:cmake ninja:ninja-build git:git protoc:protobuf-compiler \
            protoc-gen-c:protobuf-c-compiler
        install_packages libc6-dev libnghttp2-dev libprotobuf-c-dev libprotobuf-dev libevent-dev libssl-dev \
            libyajl-dev libtomlplusplus-dev libcmocka-dev
        ;;
    test)
        install_tools go:golang-go python3:python3 jq:jq
        install_packages ca-certificates
        ;;
    lint)
        install_tools clang-format-19:clang-format-19 clang-tidy-19:clang-tidy-19 shellcheck:shellcheck
        install_rust_tools cargo:cargo% cargo-fmt:rustfmt% clippy-driver:rust%-clippy
        ;;
    *) die "unknown purpose '$purpose': use build, test or lint" ;;
    esac
done
