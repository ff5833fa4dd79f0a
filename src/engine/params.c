#include "engine/params.h"

#include <assert.h>

const char *check_forge_name(struct arena *arena, struct str *text)
{
    (void)arena;
    bool plain = text->len > 0 && str_is_word(*text, "-_.") && !str_is(*text, ".") && !str_is(*text, "..");
    return plain ? NULL : "a name made of letters, digits, \"-\", \"_\" and \".\"";
}

const struct param param_owner = {"owner", .local = true};
const struct param param_repo = {"repo", .description = "owner/name", .local = true};
const struct param param_connection = {"connection", .local = true};
const struct param param_page = {"page", PARAM_INTEGER, .fallback = "1", .local = true};
const struct param param_limit = {"limit", PARAM_INTEGER, .fallback = "30", .max = 1000, .local = true};
const struct param param_fields = {"fields", .list = true, .local = true};
const struct param param_clear = {"clear", .description = "Fields to erase", .list = true, .local = true};
const struct param param_max_bytes = {"max_bytes", PARAM_INTEGER, .local = true};
const struct param param_cursor = {"cursor", .local = true};

bool tool_is_paged(const struct tool *tool)
{
    return tool->paged ||
           (tool->endpoint && tool->effect == EFFECT_READ && endpoint_model(tool->endpoint)->paging.is_list);
}

const struct view *tool_view(const struct tool *tool)
{
    return tool->endpoint ? endpoint_model(tool->endpoint)->view : NULL;
}

const struct param *signature_find(const struct signature *signature, struct str name)
{
    param_each (param, signature->params)
        if (str_is(name, param->name))
            return param;
    return NULL;
}

static void add(struct signature *signature, param_list params, bool required)
{
    param_each (param, params) {
        size_t at = 0;
        while (signature->params[at] && strcmp(signature->params[at]->name, param->name) != 0)
            at++;
        assert(at + 1 < COUNT_OF(signature->params));
        if (!signature->params[at])
            signature->params[at] = param;
        signature->required |= (uint32_t)required << at;
    }
}

void tool_signature(const struct tool *tool, struct signature *signature)
{
    *signature = (struct signature){0};
    if (tool->scope == SCOPE_REPOSITORY)
        add(signature, PARAMS(&param_owner, &param_repo), false);
    add(signature, tool->required, true);
    add(signature, tool->optional, false);
    if (tool_is_paged(tool)) {
        add(signature, PARAMS(&param_page, &param_limit), false);
        const struct view *view = tool_view(tool);
        if (view &&
            (size_t)__builtin_popcountll(view_fields_with(view, FIELD_BRIEF | FIELD_ID | FIELD_INTERNAL)) < view->count)
            add(signature, PARAMS(&param_fields), false);
    }
    bool may_be_cut = tool->effect == EFFECT_READ && tool->scope != SCOPE_SERVER && !tool->waits;
    add(signature, PARAMS(&param_connection, may_be_cut ? &param_cursor : NULL), false);
}

void object_signature(const struct param *object, struct signature *signature)
{
    *signature = (struct signature){0};
    add(signature, object->required, true);
    add(signature, object->optional, false);
}

const char *const *param_choices(struct arena *arena, const struct tool *tool, const struct param *param)
{
    if (param != &param_clear && param != &param_fields)
        return param->choices;
    const char **names = ARENA_ARRAY(arena, const char *, 65), **end = names;
    if (param == &param_fields) {
        const struct view *view = tool_view(tool);
        for (size_t i = 0; i < view->count; i++)
            if (!(view->fields[i].flags & FIELD_INTERNAL))
                *end++ = arena_cstr(arena, field_name(&view->fields[i]));
    } else {
        param_each (clearable, tool->optional)
            if (clearable->clear_with)
                *end++ = clearable->name;
    }
    return names;
}
