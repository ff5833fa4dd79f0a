#include "ops/text_edits.h"

#include "engine/guards/outsiders.h"
#include "engine/guards/publication.h"

static const struct param param_old_text = {"old_text", PARAM_TEXT};
static const struct param param_new_text = {"new_text", PARAM_TEXT, .may_be_empty = true};
const struct param param_edits = {"edits", PARAM_OBJECT, .list = true,
                                  .required = PARAMS(&param_old_text, &param_new_text), .local = true};

/* The problem may quote the text, which makes this write a read of it. Who wrote a body is not known here. */
static struct next refuse_edit(struct call *call, const char *whole, size_t index, const char *problem)
{
    if (strcmp(whole, "body") == 0 && is_locked_down(call, call->forge->connection->name))
        problem = "old_text must occur exactly once.";
    else
        publication_note_read(call, call_repository(call));
    return call_fail(call, "In edits[%zu], %s Nothing was changed.", index, problem);
}

static struct next advance_edit(struct call *call)
{
    return edit_advance(call->arena, STATE_OF(call, struct text_edit)) ? call_yield(call, advance_edit) : done();
}

static struct next await_turn(struct call *call)
{
    return call_yield(call, advance_edit);
}

const struct text_edit *call_apply_edit(struct call *call, struct buf *text, const struct json *item)
{
    struct text_edit *edit =
        ARENA_MAKE(call->arena, struct text_edit, text, json_get_str(item, "old_text"), json_get_str(item, "new_text"));
    call_spawn(call, await_turn, edit, NULL);
    return edit;
}

struct editing {
    const char *whole;
    const struct json *next;
    const struct text_edit *latest;
    size_t count;
    struct buf *text;
    struct str *edited;
};

static struct next apply_next(struct call *call)
{
    struct editing *editing = STATE_OF(call, struct editing);
    if (editing->latest && editing->latest->problem)
        return refuse_edit(call, editing->whole, editing->count - 1, editing->latest->problem);
    *editing->edited = (struct str){buf_cstr(editing->text), editing->text->len};
    if (!editing->next)
        return done();
    editing->latest = call_apply_edit(call, editing->text, editing->next);
    editing->next = editing->next->next;
    editing->count++;
    return then(apply_next);
}

void call_apply_edits(struct call *call, const char *whole, struct str text, struct str *edited)
{
    if (arg(call, whole) || arg_cleared(call, whole)) {
        call_fail(call, "Give either \"%s\" or \"edits\", not both. Nothing was changed.", whole);
        return;
    }
    struct editing *editing = ARENA_MAKE(call->arena, struct editing, whole, json_first(arg(call, param_edits.name)),
                                         .text = arena_buf(call->arena), .edited = edited);
    buf_add(editing->text, text);
    call_spawn(call, apply_next, editing, NULL);
}

void call_edit_body(struct call *call, const struct json *current)
{
    if (!arg(call, param_edits.name))
        return;
    struct json *body = json_new(call->arena, JSON_STRING);
    json_set(call->wire, "body", body);
    call_apply_edits(call, "body", json_get_str(current, "body"), &body->text);
}
