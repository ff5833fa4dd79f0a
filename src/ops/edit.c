#include "ops/edit.h"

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
