# make soak   a million mixed calls with disconnects and reloads; memory and descriptors must stay flat (Linux)

SOAK_CALLS ?= 1000000
SOAK_MINUTES ?= 30

.PHONY: soak
soak: $(PROGRAM)
	@FORGEJO_MCP=$(PROGRAM) node bench/soak.js $(SOAK_CALLS) $(SOAK_MINUTES)
