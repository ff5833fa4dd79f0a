# make bench                    every suite in bench/suites, on the optimised build (Linux)
# make bench SUITES='peers'     some of them

BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard bench/support/*.c)))

.PHONY: bench
bench: $(PROGRAM) $(BENCH_PROGRAMS)
	@FORGEJO_MCP=$(PROGRAM) node bench/run.js $(SUITES)

$(BENCH_PROGRAMS): %: %.o
	@$(LINK_PROGRAM) -o $@ $^ $(LIBS)
