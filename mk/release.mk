# make release        programs for five systems and their packages, in build/release (needs Debian, Node, tclsh and zip)
# make test-release   installs and runs them outside the checkout; see docs/install.md for the parameters

TARGETS ?= linux-x86_64 linux-arm64 macos-arm64 macos-x86_64 windows-x86_64
ZIG_VERSION := 0.15.2
CROSS_WORK := build/cross
# Sources, tools and compiled libraries. Each entry is named by what went into it, so none is ever out of date.
RELEASE_CACHE = $(shell mkdir -p build/tools/release && realpath build/tools/release)
RELEASE_TOOLS = $(RELEASE_CACHE)/node-$(shell sha256sum packaging/release/package-lock.json | cut -c 1-12)
RELEASE_SOURCES = $(addprefix $(RELEASE_CACHE)/sources/,$(shell awk '!/^#/ { print $$2 "-" substr($$4, 1, 12) }' packaging/release/sources))
ZIG ?= $(or $(realpath $(shell node --input-type=module -e "console.log((await import('./tests/support/programs.js')).condaPrefix('zig=$(ZIG_VERSION)')?.concat('/bin/zig') ?? '')")),zig)
PACK_VARIABLES = SOURCES='$(RELEASE_SOURCES)' TOOLS=$(RELEASE_TOOLS) ZIG=$(ZIG)

.PHONY: release release-programs release-sources test-release
release: release-programs
	@rm -rf $(CROSS_WORK)/files
	+@umask 022 && $(MAKE) -s install-files PREFIX=/usr DESTDIR=$(CROSS_WORK)/files
	@$(PACK_VARIABLES) node packaging/release/pack.js $(VERSION) $(CROSS_WORK) build/release $(TARGETS)

release-programs: $(TARGETS:%=release-program/%)

release-program/%: release-sources
	+@$(MAKE) --no-print-directory -f packaging/release/program.mk TARGET=$* ZIG=$(ZIG) \
	    WORK=$(CROSS_WORK) CACHE=$(RELEASE_CACHE) SOURCE_FOLDERS='$(RELEASE_SOURCES)' $(CROSS_GOAL)

release-sources:
	@tools=$(RELEASE_TOOLS); [ -f $$tools/node_modules/.package-lock.json ] || { mkdir -p $$tools && \
	    cp packaging/release/package*.json $$tools && cd $$tools && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error; }
	@set -e; for folder in $(RELEASE_SOURCES); do \
	    [ -d $$folder ] || packaging/release/fetch.sh "$$(basename $${folder%-*})" $$folder $(RELEASE_TOOLS)/node_modules; done

test-release: release tests/node_modules/.package-lock.json
	FORGEJO_MCP=$(CROSS_WORK)/linux-x86_64/forgejo-mcp $(PACK_VARIABLES) WAYS=stdio-v2 \
	    node tests/run.js $(or $(TESTS),$(wildcard tests/release/*.test.js tests/e2e/*.test.js tests/system/tls*.test.js))
