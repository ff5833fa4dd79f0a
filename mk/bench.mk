# make bench                       every suite in bench/suites, on the optimised build (Linux)
# make bench SUITES='peer load'    some of them
# make bench MEASURED=FILE         on another build of the program, such as a release
# make bench-chart                 draws docs/performance.svg from the last results
# GO_PEER names the program of goern/forgejo-mcp, to compare with. FORGEJO_BIN names Forgejo's, as for the tests.

BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard bench/support/*.c)))
MEASURED ?= $(PROGRAM)

.PHONY: bench bench-chart
bench: $(MEASURED) $(BENCH_PROGRAMS)
	@FORGEJO_MCP=$(MEASURED) BENCH_FOLDER=$(BUILD)/bench node bench/run.js $(SUITES)

bench-chart:
	@BENCH_FOLDER=$(BUILD)/bench node bench/chart.js

$(BENCH_PROGRAMS): %: %.o
	@$(LINK_PROGRAM) -o $@ $^
