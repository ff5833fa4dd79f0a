# make fuzz          each target in tests/fuzz for FUZZ_SECONDS, with libFuzzer under ASan and UBSan (needs clang)
# make fuzz/diff     one of them; run build/fuzz/tests/fuzz/diff on a finding's file to repeat it
# make fuzz-short    each for a fixed number of runs, from its seeds alone

FUZZ_SECONDS ?= 300
FUZZ := build/fuzz
FUZZ_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_NAMES := $(basename $(notdir $(sort $(wildcard tests/fuzz/*.c))))
FUZZ_PROGRAMS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/%)

# $(call run_fuzzer,NAME,CORPUS,OPTIONS) prints the last line of progress, or what was found.
run_fuzzer = mkdir -p $2 && $(FUZZ)/tests/fuzz/$1 -dict=tests/fuzz/dictionaries/$1.txt -max_len=4096 -timeout=60 \
    -artifact_prefix=$(FUZZ)/$1- $3 $2 tests/fuzz/seeds/$1 2>$(FUZZ)/$1.log && \
    echo "$1: $$(grep DONE $(FUZZ)/$1.log)" || { grep -v '^\#[0-9]' $(FUZZ)/$1.log | tail -n 80; exit 1; }

.PHONY: fuzz fuzz-short fuzzers fuzz-programs
fuzz: $(FUZZ_NAMES:%=fuzz/%)
fuzz-short: $(FUZZ_NAMES:%=fuzz-short/%)

fuzz/%: fuzzers
	@$(call run_fuzzer,$*,$(FUZZ)/corpus/$*,-max_total_time=$(FUZZ_SECONDS))

fuzz-short/%: fuzzers
	@rm -rf $(FUZZ)/short/$* && $(call run_fuzzer,$*,$(FUZZ)/short/$*,-seed=1 -runs=3000)

fuzzers:
	+@$(MAKE) --no-print-directory BUILD=$(FUZZ) CC=clang CFLAGS='$(FUZZ_FLAGS)' fuzz-programs

fuzz-programs: $(FUZZ_PROGRAMS)

# These functions are replaced, so that no input reaches a file, the network or a program.
WRAPPED := buf_read_file dial_start process_start
$(BUILD)/tests/fuzz/rpc: WRAPPED += http_send http_cancel http_pause

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/tests/fuzz/support/fuzz.o $(BUILD)/library.a
	@$(LINK_PROGRAM) -fsanitize=fuzzer $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(LIBS)

-include $(FUZZ_PROGRAMS:=.d)
