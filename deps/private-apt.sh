# shellcheck shell=sh
# Runs apt without root and without touching the system, from the mirror that this machine already uses.
# The script that sources this sets $dir first. $own is this system's release, and $later a more recent one.
# shellcheck disable=SC2034,SC2154 # the variables are shared with that script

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

# Makes a private apt state for one release, from lines of "URI SUITE COMPONENT". A third argument of deb-src asks for sources.
prepare() {
    state=$dir/apt/$1
    [ ! -f "$state/ready" ] || return 0
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$state/none"
    echo "$2" | sed "s|^|${3:-deb} [signed-by=/usr/share/keyrings/$keyring] |" >"$state/sources.list"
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
