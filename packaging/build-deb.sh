#!/bin/sh
# Makes a Debian package of an installed tree, without root.
# Usage: packaging/build-deb.sh TREE VERSION ARCHITECTURE OUTPUT-FOLDER [DEPS-FOLDER]
# DEPS-FOLDER is given for a program built against this system. A static one comes stripped, with its libraries' terms.
set -eu
umask 022

tree=$1 version=$2 architecture=$3 output=$4 deps=${5:-}
program=$tree/usr/bin/forgejo-mcp
doc=$tree/usr/share/doc/forgejo-mcp

gzip -9n "$tree/usr/share/man/man1/forgejo-mcp.1"
mv "$tree/usr/share/zsh/site-functions" "$tree/usr/share/zsh/vendor-completions"
mv "$doc/LICENSE" "$doc/copyright"

depends=
if [ -n "$deps" ]; then
    strip "$program"
    # The program carries its libraries, so the package carries their terms.
    grep -v -e '^#' -e '^cmocka' "$(dirname "$0")/../deps/libraries" | while read -r name _ package _; do
        for terms in "$deps/root/usr/share/doc/$package/copyright" "/usr/share/doc/$package/copyright"; do
            if [ -f "$terms" ]; then
                install -D -m 644 "$terms" "$doc/libraries/$name.copyright"
                break
            fi
        done
    done

    # Each shared library from the system, as the package that holds it, at the version that is here.
    # shellcheck disable=SC2016 # dpkg expands these fields
    depends=$(ldd "$program" | awk '$3 ~ /^\// && $3 !~ /lib\/forgejo-mcp\// { print "*/" $1 }' | xargs dpkg-query -S |
        cut -d : -f 1 | grep -v -e '-i386$' -e '-x32$' -e '-cross$' | sort -u |
        xargs dpkg-query -W -f '${Package} (>= ${source:Upstream-Version}), ')
fi

mkdir -p "$tree/DEBIAN"
cat >"$tree/DEBIAN/control" <<CONTROL
Package: forgejo-mcp
Version: $version
Architecture: $architecture
Maintainer: The forgejo-mcp authors
Section: devel
Priority: optional
Installed-Size: $(du -sk "$tree/usr" | cut -f 1)
Depends: ${depends}ca-certificates
Recommends: git
Description: Model Context Protocol server for Forgejo and Gitea
 Lets AI assistants work with repositories, issues, pull requests and CI,
 as a client's child process or as a long-lived daemon.
CONTROL
dpkg-deb --root-owner-group --build "$tree" "$output"
