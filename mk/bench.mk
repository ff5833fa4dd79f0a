# make bench                    every suite in bench/suites, on the optimised build (Linux)
# make bench SUITES='peers'     some of them
# make bench-report             rewrite the tables and the chart of docs/performance.md from the last results

BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard bench/support/*.c)))

.PHONY: bench bench-report
bench: $(PROGRAM) $(BENCH_PROGRAMS)
	@FORGEJO_MCP=$(PROGRAM) node bench/run.js $(SUITES)

bench-report:
	@FORGEJO_MCP=$(PROGRAM) node bench/report.js

$(BENCH_PROGRAMS): %: %.o
	@$(LINK_PROGRAM) -o $@ $^ $(LIBS)
