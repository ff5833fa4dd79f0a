# make lint                  formatting, linters, and the compiler's warnings as errors
# make lint FILES='a.c b.c'  runs clang-tidy on these alone
# make format                rewrites C files in the project's style

C_FILES = $(sort $(shell find src tests $(wildcard bench) -name '*.[ch]' -not -path '*/node_modules/*'))
SHELL_FILES = $(shell find .ci deps tests $(wildcard bench packaging) -type f \( -name '*.sh' -o -name '*.bash' -o -path .ci/run \) -not -path '*/node_modules/*')
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(or $(FILES),$(C_FILES))))

.PHONY: lint format lint-format lint-scripts lint-warnings lint-layers
lint: lint-format lint-scripts lint-layers lint-warnings $(TIDY_TARGETS)

format:
	@clang-format -i $(or $(FILES),$(C_FILES))

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-scripts: node_modules/.package-lock.json
	@shellcheck $(SHELL_FILES)
	@node_modules/.bin/eslint .

lint-layers:
	@tests/layers.sh

lint-warnings:
	+@$(MAKE) --no-print-directory BUILD=build/strict WERROR=-Werror all

tidy/%: %
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) -fno-caret-diagnostics
