#include "ops/text_edits.h"

#include "engine/guards/outsiders.h"
#include "engine/guards/publication.h"
#include "text/edits.h"

static const struct param param_old_text = {"old_text", PARAM_TEXT};
static const struct param param_new_text = {"new_text", PARAM_TEXT, .may_be_empty = true};
const struct param param_edits = {"edits", PARAM_OBJECT, .list = true,
                                  .required = PARAMS(&param_old_text, &param_new_text), .local = true};

/* The problem may quote the text, which makes this write a read of it. Who wrote a body is not known here. */
static void refuse_edit(struct call *call, const char *whole, size_t index, const char *problem)
{
    if (strcmp(whole, "body") == 0 && is_locked_down(call, call->forge->connection->name))
        problem = "old_text must occur exactly once.";
    else
        publication_note_read(call, call_repository(call));
    call_fail(call, "In edits[%zu], %s Nothing was changed.", index, problem);
}

bool apply_edits(struct call *call, const char *whole, struct str text, struct str *edited)
{
    struct buf *result = arena_buf(call->arena);
    size_t index = 0;
    if (arg(call, whole) || arg_cleared(call, whole))
        call_fail(call, "Give either \"%s\" or \"edits\", not both. Nothing was changed.", whole);
    buf_add(result, text);
    for (const struct json *edit = json_first(arg(call, param_edits.name)); edit && !call->outcome.error;
         edit = edit->next, index++) {
        const char *problem =
            edit_apply(call->arena, result, json_get_str(edit, "old_text"), json_get_str(edit, "new_text"));
        if (problem)
            refuse_edit(call, whole, index, problem);
    }
    *edited = buf_str(result);
    return !call->outcome.error;
}

bool edit_body(struct call *call, const struct json *current)
{
    struct str edited;
    if (arg(call, param_edits.name) && apply_edits(call, "body", json_get_str(current, "body"), &edited))
        json_set(call->wire, "body", json_new_str(call->arena, edited));
    return !call->outcome.error;
}
