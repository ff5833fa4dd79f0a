#!/bin/sh
# Unpacks signed Debian or Ubuntu packages under DIR/root, without root and without touching the system.
# Reads lines of "PACKAGE OLDEST-VERSION". What this release has too old comes from a later release,
# whose static archives work with an older C library.
set -eu

dir=$1
# shellcheck source=deps/private-apt.sh
. "$(dirname "$0")/private-apt.sh"
if [ -z "$mirror" ]; then
    echo "apt has no source for $own. Install these packages, at these versions or later:"
    cat
    exit 1
fi

field() { apt-cache -c "$dir/apt/$1/apt.conf" --no-all-versions show "$2" 2>/dev/null | sed -n "s/^$3: //p"; }

offers() {
    found=$(field "$1" "$2" Version)
    [ -n "$found" ] && dpkg --compare-versions "${found#*:}" ge "$3"
}

unpack() {
    (cd "$dir/apt" && apt-get -c "$1/apt.conf" -qq download "$2")
    dpkg-deb -x "$dir/apt/$2"_*.deb "$dir/root"
}

rm -rf "${dir:?}/apt" "${dir:?}/root"
prepare "$own" "$(echo "$own_sources" | awk -v own="$own" '$2 ~ "^" own "(-updates|-security)?$" && $3 ~ /^(main|universe)$/')"
while read -r package version; do
    release=$own
    if ! offers "$own" "$package" "$version"; then
        release=$later
        prepare "$later" "$mirror $later main$([ "$later" = trixie ] || echo ' universe')"
        if ! offers "$later" "$package" "$version"; then
            echo "Neither $own nor $later has $package $version or later. Install it, so that pkg-config finds it."
            exit 1
        fi
    fi
    echo "Unpacking $package from $release"
    unpack "$release" "$package"
    if ! dpkg-deb -c "$dir/apt/$package"_*.deb | grep '\.a$' >/dev/null; then
        # No archive: the shared library is in the package that this one depends on first.
        unpack "$release" "$(field "$release" "$package" Depends | cut -d ' ' -f 1)"
    fi
done
rm -rf "${dir:?}/apt"
