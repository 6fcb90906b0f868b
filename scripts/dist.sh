#!/bin/sh
# Packs a tree that `make install PREFIX=/usr` has filled, as a tarball and, on Debian and its kin, as a .deb.
# Usage: scripts/dist.sh TREE OUTPUT_DIRECTORY
set -eu

tree=$1 out=$2
version=$("$tree/usr/bin/heddle" --version | sed -n '1s/^heddle version v\([0-9].*\)/\1/p')
version=${version:-0.0.0}
name=heddle-$version-linux-$(uname -m)

mkdir -p "$out"
chmod -R u=rwX,go=rX "$tree"
tar -C "$tree" --owner=0 --group=0 --sort=name --transform="s,^usr,$name," -czf "$out/$name.tar.gz" usr
echo "$out/$name.tar.gz"

if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "No .deb: that needs Debian's dpkg-dev." >&2
    exit
fi

# dpkg-shlibdeps runs only beside a source package's control file.
mkdir "$tree/debian" "$tree/DEBIAN"
touch "$tree/debian/control"
libraries=$(cd "$tree" && dpkg-shlibdeps -O usr/bin/heddle 2>/dev/null)
rm -r "$tree/debian"

# To dpkg a ~ marks what comes before a release, as Go's - does.
version=$(echo "$version" | tr - '~')
architecture=$(dpkg --print-architecture)
cat >"$tree/DEBIAN/control" <<END
Package: heddle
Version: $version
Architecture: $architecture
Maintainer: The heddle authors
Section: devel
Priority: optional
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, gcc | clang, binutils, libc6-dev, libgomp1
Recommends: gfortran
Suggests: libopenmpi-dev, openmpi-bin, ocl-icd-libopencl1
Description: automatic parallelizing compiler for C and Fortran
 heddle runs ordinary sequential C and Fortran on vector units, cores, GPUs and
 MPI clusters, with the same answers, and says why when it cannot.
END
dpkg-deb --root-owner-group --build "$tree" "$out/heddle_${version}_$architecture.deb" >/dev/null
echo "$out/heddle_${version}_$architecture.deb"
