# Cross-compiles the program for one TARGET with zig's C compiler. mk/release.mk runs this, and sets the variables
# that are not set here.

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:

SYSTEM := $(firstword $(subst -, ,$(TARGET)))
CPU := $(if $(filter %-arm64,$(TARGET)),aarch64,x86_64)
OUT := $(WORK)/$(TARGET)

linux.triple := linux-musl
linux.flags := -fPIE -fstack-protector-strong
linux.link := -static -pie -Wl,-z,relro,-z,now,-z,noexecstack,--gc-sections
macos.triple := macos.11.0
macos.flags := -fstack-protector-strong
macos.link := -Wl,-dead_strip
macos.missing := endian.h
windows.triple := windows-gnu
windows.flags := -fstack-protector-strong
windows.link := packaging/release/windows.rc -Wl,--gc-sections $(addprefix -l,ws2_32 psapi iphlpapi userenv dbghelp ole32 bcrypt crypt32)
windows.missing := endian.h fnmatch.h sys/resource.h
windows.sockets := arpa/inet.h netdb.h netinet/in.h netinet/tcp.h sys/socket.h

CROSS := $(ZIG) cc -target $(CPU)-$($(SYSTEM).triple) -O2 -g0 -fomit-frame-pointer -ffunction-sections -fdata-sections $($(SYSTEM).flags)
PROGRAM := $(OUT)/forgejo-mcp$(if $(filter windows,$(SYSTEM)),.exe)

.PHONY: all libraries
all: $(PROGRAM)

include packaging/release/libraries.mk

source_of = $(filter $(CACHE)/sources/$1-%,$(SOURCE_FOLDERS))
flags_of = $(subst %,$(call source_of,$1),$($1.$2))
text_of = $(firstword $(subst =, ,$1))
file_flags = $(foreach pair,$($1.by_file),$(if $(findstring $(call text_of,$(pair)),$2),$(patsubst $(call text_of,$(pair))=%,%,$(pair))))

# A library's folder is named by a hash of all that goes into it, so it is built once and may be shared by checkouts.
define library
$1.folder := $(CACHE)/$(TARGET)/$1-$(shell { echo '$(subst ',,$(CROSS) $(call source_of,$1) $($1.sources) $($1.public) $($1.flags)$($1.by_file))'; \
    cat /dev/null $($1.inputs); } | sha256sum | cut -c 1-12)
$1.objects := $$(patsubst $(call source_of,$1)/%.c,$$($1.folder)/%.o,$(wildcard $(addprefix $(call source_of,$1)/,$($1.sources))))
LIBRARY_OBJECTS += $$($1.objects)
PUBLIC_FLAGS += $(call flags_of,$1,public)

$$($1.objects): $$($1.folder)/%.o:
	@mkdir -p $$(@D)
	@$(CROSS) -w $(call flags_of,$1,public) $(call flags_of,$1,flags) $$(call file_flags,$1,$$(@F)) \
	    -c -o $$@ $(call source_of,$1)/$$*.c
endef
$(foreach name,$(LIBRARIES),$(eval $(call library,$(name))))

libraries: $(LIBRARY_OBJECTS)

# Where the system lacks a header that the sources include, platform/libc.h supplies its content.
MISSING_HEADERS := $(addprefix $(OUT)/include/,$($(SYSTEM).missing) $($(SYSTEM).sockets))
$(MISSING_HEADERS): $(OUT)/include/%:
	@mkdir -p $(@D)
	@echo '$(if $(filter $*,$($(SYSTEM).sockets)),#include <uv.h>)' >$@

OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(sort $(shell find src -name '*.c')))
# Assertions stay on, as in the ordinary build.
COMPILE := $(CROSS) -UNDEBUG -std=c11 -D_GNU_SOURCE -Isrc -I$(OUT)/include -include platform/libc.h $(PUBLIC_FLAGS) -Wall -Werror=format

# Everything is compiled again when the command changes, which it does when a library is upgraded.
$(shell mkdir -p $(OUT))
ifneq ($(file <$(OUT)/command),$(COMPILE) $(mbedtls.folder))
$(file >$(OUT)/command,$(COMPILE) $(mbedtls.folder))
endif

$(OUT)/%.o: %.c $(OUT)/command | $(MISSING_HEADERS)
	@mkdir -p $(@D)
	@$(COMPILE) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

$(PROGRAM): $(OBJECTS) $(LIBRARY_OBJECTS) packaging/release/program.mk $(wildcard packaging/release/windows.*)
	@echo "LINK $@"
	@$(CROSS) -s -o $@ $(OBJECTS) $(LIBRARY_OBJECTS) $($(SYSTEM).link)

-include $(OBJECTS:.o=.d)
