#include "ops/edit.h"

#include "ops/text_edits.h"

bool edit_has_change(struct call *call)
{
    struct buf *names = arena_buf(call->arena);
    param_each (param, call->tool->optional) {
        if (json_get(call->args, param->name))
            return true;
        buf_join(names, ", ", str_of(param->name));
    }
    call_fail(call, "%s has nothing to change: an empty value counts as absent. Give one of: %s.", call->tool->name,
              buf_cstr(names));
    return false;
}

struct next edit_run(struct call *call)
{
    return edit_has_change(call) ? rest_run(call) : done();
}

const char *nothing_changed(const struct call *call)
{
    return call->tool->effect == EFFECT_READ ? "" : " Nothing was changed.";
}

bool edit_body(struct call *call, const struct json *current)
{
    struct str edited;
    if (arg(call, param_edits.name) && apply_edits(call, "body", json_get_str(current, "body"), &edited))
        json_set(call->wire, "body", json_new_str(call->arena, edited));
    return !call->outcome.error;
}
