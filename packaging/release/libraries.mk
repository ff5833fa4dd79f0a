# How each library is compiled for a release, with only the parts that the program uses. Paths are relative to the
# library's unpacked package. NAME.public holds the flags that the program needs too, with % for that folder.
# NAME.by_file holds words of the form TEXT=FLAG, for the files that have TEXT in their names.

LIBRARIES := libuv1 node-undici mbedtls libsodium yajl zlib pcre2 libyaml uriparser sqlite3 $(if $(filter linux,$(SYSTEM)),mimalloc)

libuv1.unix := $(addprefix src/unix/,$(addsuffix .c,async core dl fs getaddrinfo getnameinfo loop-watcher loop pipe poll \
    process proctitle random-devurandom signal stream tcp thread tty udp))
libuv1.linux := $(libuv1.unix) $(addprefix src/unix/,linux.c procfs-exepath.c random-getrandom.c random-sysctl-linux.c)
libuv1.macos := $(libuv1.unix) $(addprefix src/unix/,bsd-ifaddrs.c darwin.c darwin-proctitle.c fsevents.c kqueue.c random-getentropy.c)
libuv1.windows := src/win/*.c
libuv1.sources := src/*.c $(libuv1.$(SYSTEM))
libuv1.public := -isystem %/include
libuv1.flags := -I%/src -fno-strict-aliasing -D_GNU_SOURCE -D_DARWIN_UNLIMITED_SELECT=1 -DWIN32_LEAN_AND_MEAN

node-undici.sources := llhttp/build/c/llhttp.c llhttp/src/native/*.c
node-undici.public := -isystem %/llhttp/build

mbedtls.sources := library/*.c
mbedtls.public := -isystem %/include -Ipackaging/release -DMBEDTLS_CONFIG_FILE='<mbedtls_config.h>' \
    -D__real_mbedtls_ecp_mul=mbedtls_ecp_mul
ifeq ($(SYSTEM),windows)
mbedtls.public += -DMBEDTLS_PLATFORM_C
endif
mbedtls.flags := -I%/library
mbedtls.inputs := packaging/release/mbedtls_config.h
# The main Makefile has the linker --wrap these functions, which not every linker can do. So their callers are renamed.
wrap = $(foreach function,$2,$1=-Dmbedtls_$(function)=__wrap_mbedtls_$(function))
mbedtls.by_file := $(call wrap,ssl_,x509_crt_parse_der) $(call wrap,psa_crypto_ecp,ecp_mul) \
    $(call wrap,ecdh,ecp_mul_restartable) $(call wrap,cipher.,chachapoly_encrypt_and_tag chachapoly_auth_decrypt)

# It asks the processor which of the vector instructions it has.
libsodium.sources := $(addprefix src/libsodium/,*/*.c */*/*.c */*/*/*.c)
libsodium.public := -isystem %/src/libsodium/include -DSODIUM_STATIC
libsodium.flags := -I%/src/libsodium/include/sodium -fno-strict-aliasing -D_GNU_SOURCE -DCONFIGURED \
    -DNATIVE_LITTLE_ENDIAN -DHAVE_TI_MODE -DHAVE_INLINE_ASM -DHAVE_ATOMIC_OPS $(if $(filter linux,$(SYSTEM)),-DHAVE_EXPLICIT_BZERO)
ifeq ($(CPU),x86_64)
libsodium.flags += -DHAVE_CPUID -DHAVE__XGETBV $(foreach set,EMM PMM TMM SMM AVX AVX2,-DHAVE_$(set)INTRIN_H)
libsodium.by_file := ssse3=-mssse3 sse41=-msse4.1 avx2=-mavx2 runtime=-mxsave runtime=--include=immintrin.h
endif

yajl.sources := $(addprefix src/,yajl.c yajl_alloc.c yajl_buf.c yajl_encode.c yajl_lex.c yajl_parser.c)
yajl.public := -isystem %/include

zlib.sources := adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c uncompr.c zutil.c \
    gzclose.c gzlib.c gzread.c gzwrite.c contrib/minizip/ioapi.c contrib/minizip/unzip.c
zlib.public := -isystem % -isystem %/include
zlib.flags := -DHAVE_UNISTD_H -DIOAPI_NO_64 -DNOUNCRYPT

# macOS lets only specially signed programs generate code, so patterns are interpreted there.
pcre2.sources := $(addprefix src/pcre2_,$(addsuffix .c,auto_possess chartables chkdint compile compile_class config context \
    error extuni find_bracket jit_compile maketables match match_data newline ord2utf pattern_info script_run \
    string_utils study substitute substring tables ucd valid_utf xclass))
pcre2.public := -isystem %/src -DPCRE2_STATIC
pcre2.flags := -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 -DSUPPORT_UNICODE -DHAVE_MEMMOVE -DHAVE_BUILTIN_MUL_OVERFLOW \
    $(if $(filter macos,$(SYSTEM)),,-DSUPPORT_JIT)

libyaml.sources := $(addprefix src/,api.c loader.c parser.c reader.c scanner.c)
libyaml.public := -isystem %/include -DYAML_DECLARE_STATIC
libyaml.flags := -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=2 -DYAML_VERSION_PATCH=5 -DYAML_VERSION_STRING='"0.2.5"'

uriparser.sources := src/*.c
uriparser.public := -isystem %/include -DURI_STATIC_BUILD -DURI_NO_UNICODE

sqlite3.sources := sqlite3.c
sqlite3.public := -isystem %
sqlite3.flags := -Os -DSQLITE_DEFAULT_MEMSTATUS=0 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_OMIT_DEPRECATED \
    -DSQLITE_OMIT_SHARED_CACHE -DSQLITE_ENABLE_LOCKING_STYLE=0 -DHAVE_USLEEP

# musl's own allocator is several times slower than glibc's. A small first arena, of 64 MiB, is quicker to set up.
mimalloc.sources := src/static.c
mimalloc.flags := -I%/include -DNDEBUG -DMI_MALLOC_OVERRIDE -DMI_LIBC_MUSL -DMI_DEFAULT_ARENA_RESERVE=65536 -fno-builtin-malloc -ftls-model=local-exec \
    -Wno-date-time
