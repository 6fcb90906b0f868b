#!/bin/sh
# Installs the Debian packages that are missing for one job. On other systems it names them.
# Usage: scripts/packages.sh build|test|bench
set -eu

job=${1:-}
case $job in
build) wanted="" ;;
test) wanted="chromium cmake g++ gfortran gdb patch spin meson automake libopenmpi-dev openmpi-bin libmpich-dev mpich gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers oclgrind" ;;
bench) wanted="gfortran clang-22 libomp-22-dev libpolly-22-dev libopenblas-dev libopenmpi-dev openmpi-bin" ;;
*)
    echo "usage: $0 build|test|bench" >&2
    exit 2
    ;;
esac

installed() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
available() { apt-cache show "$1" >/dev/null 2>&1; }

# Ask the compiler, so that an isl from anywhere counts.
# shellcheck disable=SC2086 # the flags are words
have_isl() { echo '#include <isl/ctx.h>' | cc ${CGO_CFLAGS:-} ${CGO_CPPFLAGS:-} -E -x c - >/dev/null 2>&1; }

# The tests take any clang, but prefer the benchmark's.
clang_packages() {
    if installed clang-22 || available clang-22; then echo clang-22 libomp-22-dev; else echo clang libomp-dev; fi
}

missing() {
    have_isl || printf ' %s' libc6-dev libisl-dev
    for package in $wanted $([ "$job" != test ] || clang_packages); do
        installed "$package" || printf ' %s' "$package"
    done
}

packages=$(missing)
[ -n "$packages" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "heddle needs this system's equivalents of these Debian packages:$packages" >&2
    have_isl # the others cannot be checked here, so only this one stops the job
    exit
fi

sudo=
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing, and there is no sudo. As root, run: apt-get install$packages" >&2
        exit 1
    fi
    sudo=sudo
fi

echo "Installing missing packages${sudo:+ with sudo}:$packages" >&2
$sudo apt-get update -qq
# shellcheck disable=SC2046 # asked again, since the fresh lists may offer another clang
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(missing)
