#!/usr/bin/env bash
# Checks the format of every source file and runs each language's linter. Usage: lint.sh BUILD_FOLDER [LANGUAGE...]
# The folder must be built, for its generated headers.
source "$(dirname "$0")/common.sh"

# each 'PATTERN...' [xargs options] COMMAND... runs the command on the files that match, if any do.
each() {
    local patterns
    read -ra patterns <<<"$1"
    shift
    git ls-files -z "${patterns[@]}" | xargs -0 --no-run-if-empty "$@"
}

lint_format() {
    each '*.c *.h *.cpp *.cu *.cuh' clang-format-19 --dry-run --Werror
}

lint_includes() { scripts/check-includes.sh; }

lint_c() {
    each '*.c *.cpp' -n 1 -P "$(nproc)" clang-tidy-19 -p "$build" --quiet --extra-arg=-Wno-unknown-warning-option 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

lint_shell() {
    each '*.sh .ci/run' shellcheck --external-sources --source-path=SCRIPTDIR
}

lint_go() {
    local module unformatted
    unformatted=$(each '*.go' gofmt -d)
    [[ -z $unformatted ]] || die "gofmt would change: $unformatted"
    # The stand-in for filecoin-ffi builds only as a part of its parent.
    for module in $(git ls-files '*go.mod' ':!*/ffi/go.mod'); do
        tests/go.sh "$PWD/$(dirname "$module")" generate ./...
        tests/go.sh "$PWD/$(dirname "$module")" vet ./...
    done
}

lint_python() {
    local tools
    [[ -n $(git ls-files '*.py') ]] || return 0
    tools=$(install_wheels python-linters ruff==0.14.0 mypy==1.18.2)
    each '*.py' "$tools/bin/ruff" check --no-cache --line-length 120
    each '*.py' "$tools/bin/ruff" format --no-cache --line-length 120 --diff
    MYPYPATH=tests/e2e:tests/watch PYTHONPATH=$tools each '*.py' -n 1 python3 -m mypy --strict --cache-dir "$cache/mypy"
}

lint_rust() {
    each '*.rs' rustfmt --edition 2021 --check
    # As a wrapper, clippy shares the release build's dependencies; `cargo clippy` would compile them all again.
    # With a profile of its own, it does not outdate that build.
    RUSTC_WORKSPACE_WRAPPER=$(command -v clippy-driver) cargo rustc --quiet --release --locked \
        --manifest-path tools/reference/Cargo.toml --target-dir "$cache/reference" \
        --config profile.release.package.reference.opt-level=0 -- -D warnings
}

build=${1:?usage: lint.sh BUILD_FOLDER [format|includes|c|shell|go|python|rust]...}
shift
(($#)) || set -- format includes shell go python rust c
scripts/setup.sh lint
for language; do
    say "lint: $language"
    "lint_$language"
done
