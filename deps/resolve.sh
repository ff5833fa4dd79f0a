#!/bin/sh
# Prints the make variables that compile and link against deps/libraries.
# A library comes from pkg-config when it is new enough, else from a package unpacked under DIR.
# Usage: deps/resolve.sh DIR [static|shared]
set -eu

here=$(dirname "$0")
mkdir -p "$1"
link=${2:-static}

libraries() { grep -v '^#' "$here/libraries"; }
installed() { pkg-config --atleast-version="$2" "$1" 2>/dev/null; }

# The archive for a library, under any of the names that distributions give it.
archive() {
    for suffix in .a _a.a _s.a; do
        if [ -f "$1/lib$2$suffix" ]; then
            echo "$1/lib$2$suffix"
            return
        fi
    done
    return 1
}

archives() {
    folder=$1
    shift
    for library in "$@"; do archive "$folder" "$library" || return 1; done
}

missing=$(libraries | while read -r name version package _; do
    installed "$name" "$version" || echo "$package $version"
done)

if [ -n "$missing" ]; then
    if ! command -v apt-get >/dev/null; then
        echo "These libraries are missing or too old. Install their development packages:" >&2
        echo "$missing" | sed 's/-dev / /; s/ / >= /; s/^/  /' >&2
        exit 1
    fi
    echo "$missing" | "$here/unpack-debs.sh" "$(cd "$1" && pwd)" >&2
    unpacked=$1/root/usr/lib/$(${CC:-cc} -dumpmachine | sed 's/-pc-/-/; s/-unknown-/-/')
    echo "DEP_CFLAGS += -isystem $1/root/usr/include"
fi

libraries | while read -r name version _ names; do
    # shellcheck disable=SC2086 # names is a list of words
    if installed "$name" "$version"; then
        echo "DEP_CFLAGS += $(pkg-config --cflags "$name" | sed 's/\(^\| \)-I/\1-isystem /g')"
        if [ "$link" = shared ] || ! flags=$(archives "$(pkg-config --variable=libdir "$name")" $names); then
            flags="$(pkg-config --libs-only-L "$name")$(printf ' -l%s' $names)"
        fi
    elif ! flags=$(archives "$unpacked" $names); then
        flags="$unpacked/lib$names.so -Wl,-rpath,'\$(abspath $unpacked)'"
    fi
    variable=DEP_LIBS
    [ "$name" != cmocka ] || variable=TEST_LIBS
    echo "$variable += $(echo "$flags" | tr '\n' ' ')"
done
