# How each library is compiled for a release, with only the parts that the program uses. Paths are relative to the
# library's unpacked package. NAME.public holds the flags that the program needs too, with % for that folder.

LIBRARIES := libuv1 node-undici mbedtls yajl zlib pcre2 libyaml uriparser sqlite3 $(if $(filter linux,$(SYSTEM)),mimalloc)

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

mbedtls.sources := library/*.c $(addprefix 3rdparty/everest/library/,everest.c x25519.c Hacl_Curve25519_joined.c)
mbedtls.public := -isystem %/include -isystem %/3rdparty/everest/include -Ipackaging/release -DMBEDTLS_CONFIG_FILE='<mbedtls_config.h>'
ifeq ($(SYSTEM),windows)
mbedtls.public += -DMBEDTLS_PLATFORM_C
endif
mbedtls.flags := -I%/library -I%/3rdparty/everest/include/everest -I%/3rdparty/everest/include/everest/kremlib
mbedtls.inputs := packaging/release/mbedtls_config.h
# The handshake must read certificates through src/net/certificates.c, and not every linker has --wrap.
ssl_%.flags := -Dmbedtls_x509_crt_parse_der=__wrap_mbedtls_x509_crt_parse_der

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

# musl's own allocator is several times slower than glibc's.
mimalloc.sources := src/static.c
mimalloc.flags := -I%/include -DNDEBUG -DMI_MALLOC_OVERRIDE -DMI_LIBC_MUSL -fno-builtin-malloc -ftls-model=local-exec \
    -Wno-date-time
