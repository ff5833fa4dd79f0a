#include "auth/oauth/key.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "crypto/crypto.h"

enum { KEY_BYTES = sizeof(struct aead_key), MAX_FILE_BYTES = 4096 };

/* Returns 0 or an errno value. The file appears whole or not at all, and never replaces another. */
static int create_file(struct arena *arena, const char *path)
{
    struct buf *draft = arena_buf(arena), *content = arena_buf(arena);
    buf_printf(draft, "%s.XXXXXX", path);
    crypto_add_random_hex(content, KEY_BYTES);
    int file = mkostemp((char *)buf_cstr(draft), O_CLOEXEC);
    if (file < 0)
        return errno;
    errno = ENOSPC;
    bool made = write(file, content->data, content->len) == (ssize_t)content->len && fsync(file) == 0 &&
                (link(draft->data, path) == 0 || errno == EEXIST);
    int status = made ? 0 : errno;
    close(file);
    unlink(draft->data);
    return status;
}

const char *key_load(struct arena *arena, const char *path, struct aead_key *key)
{
    struct buf *content = arena_buf(arena);
    int status = access(path, F_OK) == 0 ? 0 : create_file(arena, path);
    if (status == 0)
        status = buf_read_file(content, path, MAX_FILE_BYTES);
    struct str secret = str_trim(buf_str(content));
    if (status != 0 || secret.len < KEY_BYTES)
        return arena_printf(arena, "the key file %s cannot be used: %s", path,
                            status ? strerror(status) : "it is too short; `openssl rand -hex 32` makes a key");
    crypto_sha256(secret, key->bytes);
    return NULL;
}

struct str key_encrypt(struct arena *arena, const struct aead_key *key, struct str label, struct str plain)
{
    struct buf *sealed = arena_buf(arena), *text = arena_buf(arena);
    if (aead_encrypt(key, label, plain, sealed))
        base64_encode(text, buf_str(sealed));
    return buf_str(text);
}

bool key_decrypt(struct arena *arena, const struct aead_key *key, struct str label, struct str text, struct str *plain)
{
    struct buf *sealed = arena_buf(arena), *out = arena_buf(arena);
    bool fits = base64_decode(sealed, text) && aead_decrypt(key, label, buf_str(sealed), out);
    *plain = buf_str(out);
    return fits;
}
