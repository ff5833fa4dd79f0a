#include "tools/code/change_body.h"

#include "base/json_write.h"
#include "ops/base64.h"

/* Room for the rest of a usual request, so that adding it does not move the content. */
#define SPARE_BYTES (64 * KIB)

struct encoding {
    const struct change *change, *end;
    struct buf *body;
};

static struct next open_change(struct call *call);

static struct next finish_change(struct call *call)
{
    struct encoding *encoding = STATE_OF(call, struct encoding);
    buf_free(encoding->change->after);
    encoding->change++;
    return then(open_change);
}

static struct next close_content(struct call *call)
{
    buf_add(STATE_OF(call, struct encoding)->body, STR("\"}"));
    return call_yield(call, finish_change);
}

/* Forgejo has no operation for a move; on both forges it is an update, with the content sent again. */
static struct next open_change(struct call *call)
{
    struct encoding *encoding = STATE_OF(call, struct encoding);
    const struct change *change = encoding->change;
    struct buf *body = encoding->body;
    if (change == encoding->end) {
        json_close(body, ']');
        return done();
    }
    bool has_effect = change_has_effect(change);
    buf_free(change->before);
    if (!has_effect)
        return then(finish_change);
    json_open(body, '{');
    json_put_cstr(body, "operation",
                  operation_names[change->operation == OPERATION_MOVE ? OPERATION_UPDATE : change->operation]);
    json_put_str(body, "path", change->path);
    if (change->operation == OPERATION_MOVE)
        json_put_str(body, "from_path", change->source->path);
    json_put_cstr(body, "sha", change->source->sha);
    if (change->operation == OPERATION_DELETE) {
        json_close(body, '}');
        return then(finish_change);
    }
    json_open_at(body, "content", '"');
    call_encode_base64(call, body, buf_str(change->after));
    return then(close_content);
}

void call_encode_changes(struct call *call, const struct change_set *set, struct buf *body)
{
    if (set->bytes > CHANGES_SLICE_BYTES)
        buf_reserve(body, set->bytes / 3 * 4 + SPARE_BYTES);
    json_open_at(body, "files", '[');
    call_spawn(call, open_change,
               ARENA_MAKE(call->arena, struct encoding, set->changes, set->changes + set->count, body), NULL);
}
