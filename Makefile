# make          the program, build/forgejo-mcp
# make test     unit and end-to-end tests, under ASan and UBSan
# The other targets are in mk/, one file per subject.

BUILD ?= build
DEPS ?= build/deps
# static: link libraries into the program where they have an archive, which halves start-up time.
LINK ?= static
CFLAGS ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2

MAKEFLAGS += --no-builtin-rules $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DELETE_ON_ERROR:

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -Isrc $(DEP_CFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(WERROR) $(HARDENING) -MMD -MP -ffunction-sections -fdata-sections $(CPPFLAGS) $(CFLAGS)
LINK_PROGRAM = $(CC) $(CFLAGS) $(LDFLAGS) -pie -Wl,-z,relro,-z,now,-z,noexecstack,--gc-sections,--as-needed
# src/net/certificates.c and src/crypto/sodium.c take the place of these functions in Mbed TLS's archives, and say why.
# Version 4, which is the one with TF-PSA-Crypto, has only the first.
MBEDTLS_ARCHIVE = $(filter %/libmbedtls.a,$(DEP_LIBS))
MBEDTLS_WRAPPED = x509_crt_parse_der $(if $(wildcard $(dir $(MBEDTLS_ARCHIVE))libtfpsacrypto.a),, \
    ecp_mul ecp_mul_restartable chachapoly_encrypt_and_tag chachapoly_auth_decrypt)
WRAP_MBEDTLS = $(foreach name,$(MBEDTLS_WRAPPED),-Wl,--wrap=mbedtls_$(name),--undefined=__wrap_mbedtls_$(name))
LIBS = $(DEP_LIBS) $(if $(MBEDTLS_ARCHIVE),$(WRAP_MBEDTLS)) -lm

SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY_OBJECTS := $(filter-out $(BUILD)/src/main.o,$(OBJECTS))
PROGRAM := $(BUILD)/forgejo-mcp

.PHONY: all clean
all: $(PROGRAM)

$(PROGRAM): $(OBJECTS)
	@echo "LINK $@"
	@$(LINK_PROGRAM) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c $(DEPS)/flags.mk
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c -o $@ $<

$(DEPS)/flags.mk: deps/libraries deps/resolve.sh deps/unpack-debs.sh
	@mkdir -p $(@D)
	CC='$(CC)' deps/resolve.sh $(DEPS) $(LINK) >$@

clean:
	rm -rf build

ifneq ($(MAKECMDGOALS),clean)
include $(DEPS)/flags.mk
endif
include $(sort $(wildcard mk/*.mk))
-include $(OBJECTS:.o=.d)
