# make conformance    the official MCP conformance suite in both eras, and Inspector's schema check

JUDGES := build/conformance

.PHONY: conformance
conformance: sanitized $(JUDGES)/node_modules/.package-lock.json
	FORGEJO_MCP=build/sanitized/forgejo-mcp node tests/conformance/run.js $(JUDGES)

# They have a lock file of their own, since they need Node 22 and `make test` does not.
$(JUDGES)/node_modules/.package-lock.json: tests/conformance/package.json tests/conformance/package-lock.json
	@mkdir -p $(JUDGES)
	cp $^ $(JUDGES)
	cd $(JUDGES) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
