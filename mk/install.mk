# make install [PREFIX=/usr/local] [DESTDIR=]   the program, its man page, shell completions, systemd unit and plugin
# make deb                                      the same as build/forgejo-mcp_VERSION_ARCH.deb

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)
VERSION := $(shell sed -n 's/.*PROGRAM_VERSION "\(.*\)"/\1/p' src/base/version.h)

# A library that was unpacked under build/ and has no archive is installed beside the program.
BUNDLED = $(filter $(DEPS)/%.so,$(DEP_LIBS))
comma := ,
INSTALLED_LIBS = $(filter-out -Wl$(comma)-rpath%,$(LIBS)) $(if $(BUNDLED),-Wl$(comma)-rpath$(comma)'$$ORIGIN/../lib/forgejo-mcp')

$(BUILD)/install/forgejo-mcp: $(OBJECTS)
	@mkdir -p $(@D)
	@$(LINK_PROGRAM) -o $@ $^ $(INSTALLED_LIBS)

.PHONY: install install-files uninstall deb
install: $(BUILD)/install/forgejo-mcp install-files
	install -D -m 755 $< '$(ROOT)/bin/forgejo-mcp'
	$(foreach library,$(BUNDLED),install -D -m 644 -t '$(ROOT)/lib/forgejo-mcp' $(library).[0-9] &&) true

install-files:
	install -D -m 644 packaging/forgejo-mcp.1 '$(ROOT)/share/man/man1/forgejo-mcp.1'
	install -D -m 644 packaging/completions/forgejo-mcp.bash '$(ROOT)/share/bash-completion/completions/forgejo-mcp'
	install -D -m 644 packaging/completions/forgejo-mcp.zsh '$(ROOT)/share/zsh/site-functions/_forgejo-mcp'
	install -D -m 644 packaging/completions/forgejo-mcp.fish '$(ROOT)/share/fish/vendor_completions.d/forgejo-mcp.fish'
	install -D -m 644 -t '$(ROOT)/share/doc/forgejo-mcp' README.md CHANGELOG.md LICENSE
	install -D -m 644 -t '$(ROOT)/share/doc/forgejo-mcp/docs' $(wildcard docs/*.*)
	install -d '$(ROOT)/share/forgejo-mcp'
	cp -R packaging/plugin '$(ROOT)/share/forgejo-mcp'
	install -d '$(ROOT)/lib/systemd/system'
	sed 's|^ExecStart=[^ ]*|ExecStart=$(PREFIX)/bin/forgejo-mcp|' packaging/forgejo-mcp.service >'$(ROOT)/lib/systemd/system/forgejo-mcp.service'

uninstall:
	cd '$(ROOT)' && rm -rf bin/forgejo-mcp lib/forgejo-mcp lib/systemd/system/forgejo-mcp.service share/doc/forgejo-mcp share/forgejo-mcp \
	    share/man/man1/forgejo-mcp.1 share/bash-completion/completions/forgejo-mcp share/zsh/site-functions/_forgejo-mcp \
	    share/fish/vendor_completions.d/forgejo-mcp.fish

deb: $(BUILD)/install/forgejo-mcp
	rm -rf $(BUILD)/deb
	+umask 022 && $(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(BUILD)/deb
	packaging/build-deb.sh $(BUILD)/deb $(VERSION) "$$(dpkg --print-architecture)" $(BUILD) $(DEPS)
