/* The parameters that the engine itself understands, and the full list of a tool's. */
#pragma once

#include "engine/tool.h"

#define DEFAULT_BUDGET ((size_t)32000)

/* Rows list these themselves. */
extern const struct param param_clear, param_max_bytes;
/* These follow from a row's scope and reply, unless it lists its own of the same name. */
extern const struct param param_owner, param_repo, param_connection, param_page, param_limit, param_fields,
    param_cursor;

struct signature {
    const struct param *params[32]; /* NULL-terminated */
    uint32_t required;              /* one bit each */
};

/* owner and repo are not marked required: they have defaults and shorthands of their own. */
void tool_signature(const struct tool *tool, struct signature *signature);
void object_signature(const struct param *object, struct signature *signature);
const struct param *signature_find(const struct signature *signature, struct str name);
/* Whether it takes page and limit, as every tool that reads a list does. */
bool tool_is_paged(const struct tool *tool);
/* The fields that a tool can show, which are those of its endpoint's model; or NULL. */
const struct view *tool_view(const struct tool *tool);
/* The values that a parameter of this tool may take, or NULL for any. */
const char *const *param_choices(struct arena *arena, const struct tool *tool, const struct param *param);
/* A parameter check: a user, organisation or repository name. */
const char *check_forge_name(struct arena *arena, struct str *text);
