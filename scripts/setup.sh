#!/usr/bin/env bash
# Installs what is missing from a Debian or Ubuntu machine.
# Usage: setup.sh [build] [test] [package] [lint] [fuzz] [gpu] [watch]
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

# Installing the package would start a server, so it is only unpacked.
fetch_prometheus() {
    local folder=$cache/prometheus
    if have promtool || [[ -d $folder ]] || ! have apt-get; then return; fi
    refresh_packages
    mkdir -p "$folder.part"
    (cd "$folder.part" && apt-get download -qq prometheus && dpkg-deb --extract ./*.deb . && rm ./*.deb)
    mv "$folder.part" "$folder"
}

# No distribution packages the API server.
fetch_kubernetes() {
    if have kube-apiserver || [[ -x $cache/kubernetes/bin/kube-apiserver ]]; then return; fi
    if have micromamba; then
        micromamba create --yes --quiet --prefix "$cache/kubernetes" --channel conda-forge \
            kubernetes-server=1.34 kubernetes-client=1.34 etcd >&2
    else
        say "there is no micromamba to fetch Kubernetes with, so the test of the manifests will be skipped"
    fi
}

for purpose; do
    case $purpose in
    build)
        install_tools cc:gcc c++:g++ make:make cmake:cmake ninja:ninja-build git:git protoc:protobuf-compiler \
            protoc-gen-c:protobuf-c-compiler
        install_packages libc6-dev libnghttp2-dev libprotobuf-c-dev libprotobuf-dev libevent-dev libssl-dev \
            libyajl-dev libtomlplusplus-dev libcmocka-dev libcurl4-openssl-dev libsqlite3-dev libhttp-parser-dev
        ;;
    test)
        install_tools python3:python3 qemu-x86_64:qemu-user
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
    fuzz)
        install_packages clang-19 libclang-rt-19-dev
        ;;
    gpu)
        [[ -n $(cards) ]] || die "there is no GPU: nvidia-smi lists none"
        install_tools python3:python3
        find_sanitizer >/dev/null
        ;;
    watch)
        PATH=$PATH:/usr/sbin install_tools haproxy:haproxy chromedriver:chromium-driver openssl:openssl \
            systemd-analyze:systemd
        fetch_prometheus
        fetch_kubernetes
        ;;
    *) die "unknown purpose '$purpose': use build, test, package, lint, fuzz, gpu or watch" ;;
    esac
done
