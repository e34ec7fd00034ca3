#!/usr/bin/env bash
# Prints the folder that holds Python's gRPC.
source "$(dirname "$0")/../../scripts/common.sh"

install_wheels grpcio --no-compile --only-binary :all: grpcio==1.76.0 grpcio-tools==1.76.0
