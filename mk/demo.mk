# make demo    real tool calls against a throwaway Gitea

.PHONY: demo
demo: $(PROGRAM)
	@FORGEJO_MCP=$(PROGRAM) node tests/demo/run.js
