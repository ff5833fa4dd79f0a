# make coverage   runs the tests on an instrumented build, and prints the line coverage of each file in src/

COVERAGE := build/coverage

.PHONY: coverage
coverage: tests/node_modules/.package-lock.json
	[ ! -d $(COVERAGE) ] || find $(COVERAGE) -name '*.gcda' -delete
	+@$(MAKE) --no-print-directory BUILD=$(COVERAGE) CFLAGS='-O0 -g --coverage' all run-unit
	FORGEJO_MCP=$(COVERAGE)/forgejo-mcp WAYS='$(or $(WAYS),stdio-v1 http-v2)' node tests/run.js
	@gcov --no-output $(SOURCES:%.c=$(COVERAGE)/%.o) 2>/dev/null | awk -F "[:%' ]+" ' \
	    /^File/ { file = $$2 } \
	    /^Lines executed/ && file ~ /^src\/.*\.c$$/ { printf "%6.1f%% %5d %s\n", $$3, $$5, file; run += $$3 * $$5; all += $$5; file = "" } \
	    END { printf "%6.1f%% %5d in all\n", run / all, all }'
