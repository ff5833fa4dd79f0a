#include "ops/blobs.h"

#include "base/suggest.h"
#include "crypto/crypto.h"
#include "ops/refs.h"

/* A multiple of base64's four digits. */
#define SLICE_BYTES (256 * KIB)

struct blob_reading {
    const struct tree_entry *entry;
    struct buf *bytes;
    struct str *content;
    struct response response;
    size_t decoded; /* of the reply's base64 */
};

static struct next decode(struct call *call)
{
    struct blob_reading *reading = STATE_OF(call, struct blob_reading);
    struct str rest = str_skip(json_get_str(reading->response.json, "content"), reading->decoded);
    bool is_sound = base64_decode(reading->bytes, str_head(rest, SLICE_BYTES));
    reading->decoded += SLICE_BYTES;
    if (is_sound && rest.len > SLICE_BYTES)
        return call_yield(call, decode);
    if (!is_sound || reading->bytes->len != reading->entry->size)
        return call_fail(call, "The forge did not send all of %s. Its limit on the size of a blob may be low.",
                         quoted(call->arena, reading->entry->path));
    *reading->content = buf_str(reading->bytes);
    return done();
}

static struct next fetch_blob(struct call *call)
{
    struct blob_reading *reading = STATE_OF(call, struct blob_reading);
    call_fetch(call, &(struct request){ENDPOINT_BLOB, VARS({"sha", reading->entry->sha})}, &reading->response);
    return then(decode);
}

void call_read_blob(struct call *call, const struct tree_entry *entry, struct str *content)
{
    *content = STR("");
    if (entry->kind == ENTRY_SUBMODULE)
        *content = submodule_text(call->arena, entry);
    else if (entry->size > 0)
        call_round(call, fetch_blob,
                   ARENA_MAKE(call->arena, struct blob_reading, entry, arena_buf(call->arena), content), NULL);
}

struct str submodule_text(struct arena *arena, const struct tree_entry *entry)
{
    return str_of(arena_printf(arena, "Subproject commit %s\n", entry->sha));
}

const char *blob_sha_in(struct arena *arena, const struct http_response *response)
{
    struct str tag = http_header(&response->headers, "etag");
    str_cut(&tag, '"');
    tag = str_cut(&tag, '"');
    return is_full_sha(tag) ? arena_cstr(arena, tag) : NULL;
}

struct patch_file patch_file_of(const struct tree_entry *entry)
{
    return (struct patch_file){entry->path, entry_kind_mode(entry->kind), entry->sha};
}

static struct object_hash *begin_hash(struct arena *arena, size_t size, const char *any_sha)
{
    struct object_hash *hash = object_hash_new(arena, strlen(any_sha) / 2);
    const char *header = arena_printf(arena, "blob %zu", size);
    object_hash_add(hash, (struct str){header, strlen(header) + 1});
    return hash;
}

struct hashing {
    struct object_hash *hash;
    struct str rest;
    struct buf *digits;
    const char **sha;
};

static struct next hash_slice(struct call *call)
{
    struct hashing *hashing = STATE_OF(call, struct hashing);
    object_hash_add(hashing->hash, str_head(hashing->rest, SLICE_BYTES));
    hashing->rest = str_skip(hashing->rest, SLICE_BYTES);
    if (hashing->rest.len > 0)
        return call_yield(call, hash_slice);
    object_hash_finish(hashing->hash, hashing->digits);
    *hashing->sha = buf_cstr(hashing->digits);
    return done();
}

void call_hash_blob(struct call *call, struct arena *arena, struct str content, const char *any_sha, const char **sha)
{
    call_spawn(call, hash_slice,
               ARENA_MAKE(call->arena, struct hashing, begin_hash(call->arena, content.len, any_sha), content,
                          arena_buf(arena), sha),
               NULL);
}
