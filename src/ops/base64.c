#include "ops/base64.h"

#include "crypto/crypto.h"

/* A multiple of three, so that only the last slice is padded. */
#define SLICE_BYTES (192 * KIB)

struct encoding {
    struct buf *out;
    struct str rest;
};

static struct next encode_slice(struct call *call)
{
    struct encoding *encoding = STATE_OF(call, struct encoding);
    base64_encode(encoding->out, str_head(encoding->rest, SLICE_BYTES));
    encoding->rest = str_skip(encoding->rest, SLICE_BYTES);
    return encoding->rest.len > 0 ? call_yield(call, encode_slice) : done();
}

void call_encode_base64(struct call *call, struct buf *out, struct str text)
{
    call_spawn(call, encode_slice, ARENA_MAKE(call->arena, struct encoding, out, text), NULL);
}
