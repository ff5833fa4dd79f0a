#!/bin/sh
# Checks the shape of src/: includes point down the list of layers, and tools know nothing of any one forge.
set -eu

status=0

# forbid MESSAGE PATTERN FOLDER...
forbid() {
    message=$1
    shift
    if grep -rnE "$@"; then
        echo "$message" >&2
        status=1
    fi
}

above=
for layer in cli transport auth mcp tools watch ops engine forge workspace text config process net crypto base platform; do
    [ -z "$above" ] || [ ! -d "src/$layer" ] ||
        forbid "src/$layer includes a layer above it" "^#include \"(${above#|})/" "src/$layer"
    above="$above|$layer"
done

for toolset in src/tools/*/; do
    others=$(find src/tools -mindepth 1 -type d ! -path "${toolset%/}" -exec basename {} \; | paste -sd '|')
    forbid "$toolset includes another toolset; move what they share to src/ops" "^#include \"tools/($others)/" "$toolset"
done

forbid "a URL belongs in an endpoint table under src/forge" \
    'HTTP_(GET|POST|PUT|PATCH|DELETE)\b|"[~^]/|"/(api|repos|orgs|users?|notifications|attachments)\b|"https?://[a-z]' src/tools src/ops src/watch
forbid "a difference between forges belongs in an endpoint table or in src/forge/quirks.c" \
    'FORGE_(UNKNOWN|GITEA|FORGEJO|GITHUB|GITLAB)|forge_is_native|forge->(kind|version)\b|dialect_(gitea|forgejo|github|gitlab|of)|^#include "forge/[a-z]+/' \
    src/tools src/ops src/watch
exit $status
