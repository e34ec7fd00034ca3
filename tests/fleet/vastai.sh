#!/usr/bin/env bash
# Prints the folder that holds Vast.ai's own client, with the few of its dependencies that its commands import.
source "$(dirname "$0")/../../scripts/common.sh"

install_wheels vastai --no-deps --no-compile vastai==1.9.1 requests urllib3 idna certifi charset-normalizer \
    python-dateutil six rich
