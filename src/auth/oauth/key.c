#include "auth/oauth/key.h"

#include <unistd.h>
#include <uv.h>

#include "crypto/crypto.h"
#include "platform/files.h"

enum { KEY_BYTES = sizeof(struct aead_key), MAX_FILE_BYTES = 4096 };

/* Returns what went wrong, or NULL. Another process may have made the file first, and then its key stands. */
static const char *create_file(struct arena *arena, const char *path)
{
    struct buf *content = arena_buf(arena);
    crypto_add_random_hex(content, KEY_BYTES);
    int status = file_write_private(path, content->data, content->len, false);
    return status == 0 || status == UV_EEXIST ? NULL : uv_strerror(status);
}

const char *key_load(struct arena *arena, const char *path, struct aead_key *key)
{
    struct buf *content = arena_buf(arena);
    const char *problem = access(path, F_OK) == 0 ? NULL : create_file(arena, path);
    int error = problem ? 0 : buf_read_file(content, path, MAX_FILE_BYTES);
    struct str secret = str_trim(buf_str(content));
    if (!problem && (error || secret.len < KEY_BYTES))
        problem = error ? strerror(error) : "it is too short; `openssl rand -hex 32` makes a key";
    if (problem)
        return arena_printf(arena, "the key file %s cannot be used: %s", path, problem);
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
