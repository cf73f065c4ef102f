#!/bin/bash
# usage: lint.sh BUILD_FOLDER
# Runs every formatter and linter, even after one has failed. The build must be complete: sources include its output.
set -u
build=$(realpath "$1")
cd "$(dirname "$0")/.." || exit
status=0

files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

tidy() {
    xargs -P "${JOBS:-2}" -n 4 clang-tidy --quiet "$@" 2>&1 | grep -v 'warnings\? generated\.$'
    return "${PIPESTATUS[0]}"
}

files '*.c' '*.h' | xargs clang-format --dry-run --Werror || status=1
python3 tools/check_layout.py src || status=1
ruff format --check --quiet || status=1
ruff check --quiet || status=1
files '*.py' ':!tests' | xargs mypy --no-error-summary || status=1
files '*.c' ':!*/windows/*' | tidy -p "$build" || status=1
files '*/windows/*.c' | tidy -p "$build-windows" --extra-arg=--target=x86_64-w64-mingw32 || status=1
exit $status
