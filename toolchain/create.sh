#!/bin/sh
# usage: create.sh ENVIRONMENT_FILE FOLDER
# Installs a conda-forge environment in FOLDER, unless it is there already and made from the same file.
set -eu

file=$1
folder=$2
cmp -s "$file" "$folder/environment.yml" && exit 0

create() {
    echo "Installing $file in $folder with $1"
    rm -rf "$folder"
    "$@" --prefix "$folder" --file "$file"
    cp "$file" "$folder/environment.yml"
}

if command -v micromamba >/dev/null; then
    create micromamba create --yes --quiet
elif command -v mamba >/dev/null; then
    create mamba env create --yes --quiet
elif command -v conda >/dev/null; then
    create conda env create --quiet
else
    cat >&2 <<MESSAGE
Cannot install $file: none of micromamba, mamba and conda is on PATH.
Install one (https://mamba.readthedocs.io), or use a Vulkan SDK and xxHash that you already have:
    cmake -B build && cmake --build build
MESSAGE
    exit 1
fi
