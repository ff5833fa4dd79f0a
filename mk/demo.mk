# make demo    real tool calls against a throwaway forge: each Forgejo in FORGEJO_BIN, Forgejo's release, or Gitea

.PHONY: demo
demo: $(PROGRAM)
	@FORGEJO_MCP=$(PROGRAM) node tests/demo/run.js
