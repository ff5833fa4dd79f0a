# make test-mbedtls4   builds against Mbed TLS 4.1 from conda-forge, and runs the TLS tests on that
# It links the shared libraries, because that package's archives crash when they sign with ECDSA.

MBEDTLS4 := build/mbedtls4
TLS_TESTS = $(wildcard tests/system/tls*.test.js)

.PHONY: test-mbedtls4
test-mbedtls4: tests/node_modules/.package-lock.json
	+@prefix=$$(node --input-type=module -e "console.log((await import('./tests/support/programs.js')).condaPrefix('mbedtls=4.1') ?? '')") && \
	test -n "$$prefix" || { echo 'This needs micromamba, mamba or conda.' >&2; exit 1; }; \
	PKG_CONFIG_PATH=$$prefix/lib/pkgconfig $(MAKE) --no-print-directory BUILD=$(MBEDTLS4) DEPS=$(MBEDTLS4)/deps \
	    LINK=shared CFLAGS='$(SANITIZER_FLAGS)' LDFLAGS="-Wl,-rpath,$$prefix/lib" WERROR=-Werror all && \
	grep -qF "$$(realpath $$prefix)/lib" $(MBEDTLS4)/deps/flags.mk
	FORGEJO_MCP=$(MBEDTLS4)/forgejo-mcp node tests/run.js $(TLS_TESTS)
