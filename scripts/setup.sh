#!/usr/bin/env bash
# Installs what is missing from a Debian or Ubuntu machine. Usage: setup.sh [build] [test] [package] [lint]
source "$(dirname "$0")/common.sh"

# From 1.21 on, Go fetches by itself the newer toolchain that grpc-go needs. An older one would be of no use.
install_go() {
    local offered=
    if have apt-get; then
        refresh_packages
        offered=$(apt-cache show --no-all-versions golang-go | sed -n 's/^Version: [0-9]*://p')
    fi
    if at_least "$offered" 1.21; then
        install_packages golang-go ca-certificates
    else
        say "no package here has Go 1.21 or later, so the tests that use grpc-go will be skipped"
    fi
}

for purpose; do
    case $purpose in
    build)
        install_tools cc:gcc c++:g++ make:make cmake:cmake ninja:ninja-build git:git protoc:protobuf-compiler \
            protoc-gen-c:protobuf-c-compiler
        install_packages libc6-dev libnghttp2-dev libprotobuf-c-dev libprotobuf-dev libevent-dev libssl-dev \
            libyajl-dev libtomlplusplus-dev libcmocka-dev libcurl4-openssl-dev
        ;;
    test)
        install_tools python3:python3
        install_tools dpkg-shlibdeps:dpkg-dev file:file pkg-config:pkg-config groff:groff-base
        have go || install_go
        ;;
    package)
        install_tools dpkg-shlibdeps:dpkg-dev file:file
        ;;
    lint)
        install_tools clang-format-19:clang-format-19 clang-tidy-19:clang-tidy-19 shellcheck:shellcheck
        install_rust_tools cargo:cargo% cargo-fmt:rustfmt% clippy-driver:rust%-clippy
        ;;
    *) die "unknown purpose '$purpose': use build, test, package or lint" ;;
    esac
done
