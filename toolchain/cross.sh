#!/bin/bash
# usage: cross.sh windows|arm64 FOLDER
# Puts in FOLDER what the tests of a cross build need of the other system, from Debian's archive. Installs nothing.
set -euo pipefail
target=$1
folder=$(realpath -m "$2")
project=$(realpath "$(dirname "$0")/..")
cmp -s "$0" "$folder/made-by.sh" && exit 0

echo "Preparing the $target test libraries in $folder"
script=$(realpath "$0")
rm -rf "$folder"
mkdir -p "$folder/work/"{lists,archives}/partial "$folder/lib"
cd "$folder/work"

# A state of its own leaves the machine's package lists and architectures alone.
archive() {
    apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$PWD" \
        -o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Acquire::Languages=none \
        -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" "$@"
}

use_suites() {
    local mirror suite
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    for suite in "${@:2}"; do
        echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done >sources.list
    archive update
}

unpack_source() {
    archive source --download-only "$1"
    mkdir "$1"
    tar -xf "$1"_*.orig.tar.?z -C "$1" --strip-components=1
}

# Wine's own vulkan-1.dll has no layers, so the tests need Khronos' loader.
windows() {
    use_suites deb-src trixie
    unpack_source cmocka
    unpack_source vulkan-loader
    (cd vulkan-loader && mkdir -p loader/generated && python3 scripts/generate_source.py vulkan-headers/registry)
    cmake -S vulkan-loader/vulkan-headers -B headers -DVULKAN_HEADERS_ENABLE_{MODULE,TESTS}=OFF
    cmake --install headers --prefix headers/usr
    install_from vulkan-loader -DUSE_GAS=ON -DCMAKE_PREFIX_PATH="$PWD/headers/usr"
    install_from cmocka -DBUILD_SHARED_LIBS=OFF -DWITH_EXAMPLES=OFF
}

install_from() {
    cmake -S "$1" -B "$1/out" --toolchain "$project/cmake/windows.cmake" -DCMAKE_INSTALL_PREFIX="$folder" "${@:2}"
    cmake --build "$1/out" --parallel "$(nproc)" --target install
}

arm64() {
    use_suites deb bookworm bookworm-backports
    archive install --download-only --no-install-recommends --yes libcmocka-dev libvulkan-dev \
        {mesa-vulkan-drivers,libdrm2,libdrm-amdgpu1,libdrm-common}/bookworm-backports
    for package in archives/{lib,mesa,zlib}*_arm64.deb; do
        dpkg-deb --extract "$package" "$folder"
    done
    rm -r "$folder/usr/include/vulkan" # The toolchain's headers are newer.
}

"$target" >"$folder/log"
cd "$folder"
rm -r work
cp "$script" made-by.sh
