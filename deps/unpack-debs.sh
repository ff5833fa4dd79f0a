#!/bin/sh
# Unpacks signed Debian or Ubuntu packages under DIR/root, without root and without touching the system.
# Reads lines of "PACKAGE OLDEST-VERSION". What this release has too old comes from a later release,
# whose static archives work with an older C library.
set -eu

dir=$1
# shellcheck disable=SC2016 # apt expands these fields
own_sources=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Identifier: Packages' | sort -u)

# shellcheck source=/dev/null
. /etc/os-release
case "$ID ${ID_LIKE:-}" in
*ubuntu*) own=${UBUNTU_CODENAME:-$VERSION_CODENAME} later=resolute keyring=ubuntu-archive-keyring.gpg ;;
*) own=$VERSION_CODENAME later=trixie keyring=debian-archive-keyring.gpg ;;
esac
mirror=$(echo "$own_sources" | awk -v own="$own" '$2 == own && $3 == "main" { print $1; exit }')
if [ -z "$mirror" ]; then
    echo "apt has no source for $own. Install these packages, at these versions or later:"
    cat
    exit 1
fi

# Makes a private apt state for one release, from lines of "URI SUITE COMPONENT".
prepare() {
    state=$dir/apt/$1
    [ ! -f "$state/ready" ] || return 0
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$state/none"
    echo "$2" | sed "s|^|deb [signed-by=/usr/share/keyrings/$keyring] |" >"$state/sources.list"
    cat >"$state/apt.conf" <<CONF
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "$state/none";
Dir::Etc::PreferencesParts "$state/none";
Dir::State::Lists "$state/lists";
Dir::State::Status "/dev/null";
Dir::Cache "$state/cache";
Dir::Cache::pkgcache "pkgcache.bin";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
CONF
    apt-get -c "$state/apt.conf" -qq update
    touch "$state/ready"
}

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
