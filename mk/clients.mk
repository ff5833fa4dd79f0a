# make test-clients   the real Claude Code, Codex, opencode and Gemini CLI, each driven by a scripted model on loopback

CLIENTS := build/tools/clients

.PHONY: test-clients
test-clients: sanitized tests/node_modules/.package-lock.json
	@cmp -s tests/clients/package-lock.json $(CLIENTS)/installed || { mkdir -p $(CLIENTS) && cp tests/clients/package*.json $(CLIENTS) && \
	    cd $(CLIENTS) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error && cp package-lock.json installed; }
	FORGEJO_MCP=$(SANITIZED)/forgejo-mcp CLIENTS=$(abspath $(CLIENTS))/node_modules node tests/run.js $(wildcard tests/clients/*.test.js)
