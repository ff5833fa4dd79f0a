#include "ops/text_edits.h"

#include "text/edits.h"

static const struct param param_old_text = {"old_text", PARAM_TEXT};
static const struct param param_new_text = {"new_text", PARAM_TEXT, .may_be_empty = true};
const struct param param_edits = {"edits", PARAM_OBJECT, .list = true,
                                  .required = PARAMS(&param_old_text, &param_new_text), .local = true};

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
            call_fail(call, "In edits[%zu], %s Nothing was changed.", index, problem);
    }
    *edited = buf_str(result);
    return !call->outcome.error;
}
