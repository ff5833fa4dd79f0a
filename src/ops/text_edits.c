#include "ops/text_edits.h"

#include "engine/guards/outsiders.h"
#include "engine/guards/publication.h"
#include "text/edits.h"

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

struct editing {
    const char *whole;
    const struct json *edit; /* the next one */
    size_t index;
    struct buf *text;
    struct str *edited;
};

/* Each edit searches the whole text, which may be megabytes long, so other calls run between them. */
static struct next apply_next(struct call *call)
{
    struct editing *editing = STATE_OF(call, struct editing);
    const struct json *edit = editing->edit;
    *editing->edited = (struct str){buf_cstr(editing->text), editing->text->len};
    if (!edit)
        return done();
    const char *problem =
        edit_apply(call->arena, editing->text, json_get_str(edit, "old_text"), json_get_str(edit, "new_text"));
    if (problem)
        return refuse_edit(call, editing->whole, editing->index, problem);
    editing->edit = edit->next;
    editing->index++;
    return call_yield(call, apply_next);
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
