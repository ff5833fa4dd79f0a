# make test                                     everything
# make test TESTS=tests/e2e/wiki.test.js        some files; WAYS=stdio-v2 picks one transport and client
# make test FORGEJO_BIN=/a/forgejo:/b/forgejo   on Gitea and on these Forgejos, in place of Forgejo's release
# make unit                                     the unit tests alone

SANITIZED := build/sanitized
SANITIZER_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
TEST_PROGRAMS := $(BUILD)/tests/support/endpoints
MAKE_SANITIZED = $(MAKE) --no-print-directory BUILD=$(SANITIZED) CFLAGS='$(SANITIZER_FLAGS)'

.PHONY: test unit run-unit sanitized test-programs
test: tests/node_modules/.package-lock.json $(if $(TESTS),sanitized,unit)
	FORGEJO_MCP=$(SANITIZED)/forgejo-mcp WAYS='$(WAYS)' node tests/run.js $(TESTS)

sanitized:
	+@$(MAKE_SANITIZED) all test-programs

unit:
	+@$(MAKE_SANITIZED) all run-unit

test-programs: $(TEST_PROGRAMS)

run-unit: $(UNIT_PROGRAMS) test-programs
	@set -e; for program in $(UNIT_PROGRAMS); do $$program; done

$(BUILD)/library.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(UNIT_PROGRAMS) $(TEST_PROGRAMS): %: %.o $(BUILD)/library.a
	@$(LINK_PROGRAM) -o $@ $^ $(LIBS) $(TEST_LIBS)

tests/node_modules/.package-lock.json: tests/package-lock.json
	cd tests && npm ci --ignore-scripts

-include $(UNIT_PROGRAMS:=.d) $(TEST_PROGRAMS:=.d)
