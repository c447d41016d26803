#!/usr/bin/env bash
# Builds the library for another platform on x86-64 Debian, and runs the contract suite there.
# TLS is left out. $CMAKE_BUILD_TYPE and $CFLAGS apply.
set -euo pipefail

if (($# < 3)) || [[ $1 != @(musl|arm64) ]]; then
    echo "usage: $0 musl|arm64 BUILD_DIRECTORY STORE..." >&2
    exit 2
fi
source=$(realpath "$(dirname "$0")/../..")
build=$(realpath -m "$2")
root=$build/root # the dependencies, for that platform
mkdir -p "$root"

# Debian has no builds of the dependencies for musl, but musl's loader runs those for glibc.
prepare_musl() {
    mkdir -p "$root/include/sys"
    ln -sf /usr/include/x86_64-linux-gnu/sys/queue.h "$root/include/sys"
    ln -sf /usr/include/{uriparser,nettle,hiredis,cmocka.h,linux,asm-generic,x86_64-linux-gnu/asm} \
        "$root/include"
    musl-gcc -shared -fPIC -o "$root/fortify.so" "$source/tests/install/fortify.c"
    ln -sf fortify.so "$root/ld-linux-x86-64.so.2" # cmocka asks for glibc's loader by name
    options=(-DCMAKE_C_COMPILER=musl-gcc "-DCMAKE_C_STANDARD_INCLUDE_DIRECTORIES=$root/include"
        -DCMAKE_LIBRARY_ARCHITECTURE=x86_64-linux-gnu
        "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined $root/fortify.so")
    runner=(/lib/ld-musl-x86_64.so.1 --library-path "$root:/usr/lib/x86_64-linux-gnu")
}

# With package lists of its own, so that the system does not gain an architecture.
download_arm64() {
    local apt=$build/apt codename package
    mkdir -p "$apt/lists/partial"
    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Label: Debian' \
        "Codename: $codename" | sort -u >"$apt/sources.list"
    local own=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o Dir::State::Status=/dev/null
        -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)")
    apt-get "${own[@]}" update
    (cd "$apt" && apt-get "${own[@]}" download liburiparser{1,-dev} libcmocka{0,-dev} \
        libnettle8 nettle-dev \
        '^libhiredis([0-9.]+|-dev)$')
    for package in "$apt"/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    sed -i "s|=/usr|=$root/usr|" "$root"/usr/lib/*/pkgconfig/*.pc
    rm -r "$apt"
    touch "$root/complete"
}

prepare_arm64() {
    [[ -e $root/complete ]] || download_arm64
    local libraries=$root/usr/lib/aarch64-linux-gnu
    export PKG_CONFIG_PATH=$libraries/pkgconfig
    options=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc "-DCMAKE_PREFIX_PATH=$root/usr")
    # qemu keeps a record of every page that was ever mapped: gigabytes, if store files get all
    # their room to grow. Under a limit on addresses a store asks for less, and -R reuses them.
    runner=(prlimit --as=$((6 << 30)) qemu-aarch64 -R 4G -E MALLOC_ARENA_MAX=2
        -L /usr/aarch64-linux-gnu)
}

"prepare_$1"
cmake -S "$source" -B "$build" -G Ninja --log-level=WARNING -DRATION_DEVELOP=ON -DRATION_TLS=OFF \
    -DRATION_COMMAND=OFF -DRATION_PHP=OFF -DRATION_PYTHON=OFF -DRATION_NODE=OFF \
    --no-warn-unused-cli "${options[@]}"
cmake --build "$build" --target test_contract
# This one is loaded into the machine's own redis-server.
cc -D_GNU_SOURCE -shared -fPIC -o "$build/tests/redis/libredis_clock.so" \
    "$source/tests/support/redis_clock.c"

for store in "${@:3}"; do
    "${runner[@]}" "$build/tests/contract/test_contract" "$store"
done
