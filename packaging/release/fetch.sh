#!/bin/sh
# Downloads one line of the file "sources", checks it, unpacks it, and generates what its own build would generate.
# Usage: packaging/release/fetch.sh PACKAGE FOLDER NODE-MODULES
set -eu

here=$(cd "$(dirname "$0")" && pwd)
package=$1 folder=$2 modules=$3
dir=$(dirname "$folder")
# shellcheck source=deps/private-apt.sh
. "$here/../../deps/private-apt.sh"
if [ "$later" != trixie ] || [ -z "$mirror" ]; then
    echo "A release is built on Debian, whose mirror has the pinned sources." >&2
    exit 1
fi
read -r kind _ version checksum <<LINE
$(grep "^[a-z]* $package " "$here/sources")
LINE

mkdir -p "$dir"
if [ "$kind" = source ]; then type=deb-src fetch='source --download-only'; else type=deb fetch=download; fi
download=$(mktemp -d "$dir/download.XXXXXX")
trap 'rm -rf "$download"' EXIT
prepare "$kind" "$mirror $later main" $type
cd "$download"
# shellcheck disable=SC2086 # fetch is a list of words
apt-get -c "$dir/apt/$kind/apt.conf" -qq $fetch "$package=$version" >/dev/null || {
    echo "Debian drops a version once it is superseded. Pin the current one in packaging/release/sources." >&2
    rm -r "$dir/apt/$kind"
    exit 1
}
file=$(find . -name '*.dsc' -o -name '*.deb')
echo "$checksum  $file" | sha256sum --check --quiet
if [ "$kind" = source ]; then dpkg-source -q --extract "$file" tree >/dev/null 2>&1; else dpkg-deb -x "$file" tree; fi

cd tree
case $package in
node-undici)
    cd llhttp
    "$modules/.bin/tsc" --noCheck --module commonjs --target es2020 bin/generate.ts
    NODE_PATH=$modules node bin/generate.js
    ;;
libsodium) cp builds/msvc/version.h src/libsodium/include/sodium ;;
yajl)
    mkdir include
    cp -r src/api include/yajl
    ;;
zlib)
    mkdir -p include/minizip
    cp contrib/minizip/*.h include/minizip
    ;;
pcre2)
    cp src/config.h.generic src/config.h
    cp src/pcre2.h.generic src/pcre2.h
    cp src/pcre2_chartables.c.dist src/pcre2_chartables.c
    ;;
uriparser) : >src/UriConfig.h ;;
sqlite3) { ./configure --disable-tcl && MAKEFLAGS='' make sqlite3.c; } >generate.log 2>&1 || { tail generate.log && exit 1; } ;;
ca-certificates) cat usr/share/ca-certificates/mozilla/*.crt >roots.pem ;;
esac
rm -rf "$folder"
mv "$download/tree" "$folder"
