# make lint                  formatting, linters, and the compiler's warnings as errors
# make lint FILES='a.c b.c'  runs clang-tidy on these alone
# make format                rewrites C and JavaScript files in the project's style

C_FILES = $(sort $(shell find src tests $(wildcard bench) -name '*.[ch]' -not -path '*/node_modules/*'))
SHELL_FILES = $(shell find .ci deps tests $(wildcard bench packaging) -type f \( -name '*.sh' -o -name '*.bash' -o -path .ci/run \) -not -path '*/node_modules/*')
PRETTIER = tests/node_modules/.bin/prettier --log-level warn '{tests,bench,packaging}/**/*.js'
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(or $(FILES),$(C_FILES))))

.PHONY: lint format lint-format lint-scripts lint-warnings lint-layers
lint: lint-format lint-scripts lint-layers lint-warnings $(TIDY_TARGETS)

format: tests/node_modules/.package-lock.json
	@clang-format -i $(C_FILES)
	@$(PRETTIER) --write

lint-format: tests/node_modules/.package-lock.json
	@clang-format --dry-run --Werror $(C_FILES)
	@$(PRETTIER) --check

lint-scripts: tests/node_modules/.package-lock.json
	@shellcheck $(SHELL_FILES)
	@tests/node_modules/.bin/eslint --config tests/eslint.config.js .

lint-layers:
	@tests/layers.sh

lint-warnings:
	+@$(MAKE) --no-print-directory BUILD=build/strict WERROR=-Werror all

tidy/%: %
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) -fno-caret-diagnostics
