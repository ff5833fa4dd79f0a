#!/bin/sh
# Includes point down the list of layers, never up.
set -eu

above=
status=0
for layer in cli transport auth mcp tools watch ops engine forge workspace text config process net crypto base; do
    if [ -n "$above" ] && [ -d "src/$layer" ] && grep -rnE "^#include \"(${above#|})/" "src/$layer"; then
        echo "src/$layer includes a layer above it" >&2
        status=1
    fi
    above="$above|$layer"
done
exit $status
