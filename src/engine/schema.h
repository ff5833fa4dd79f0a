/* A tool's description for clients, derived from its row. */
#pragma once

#include "engine/engine.h"
#include "engine/params.h"

/* What the schemas depend on, beyond the rows. */
struct schema_context {
    const char *const *connections; /* NULL unless there are several */
    bool has_repository;            /* owner and repo have defaults */
};

struct schema_context schema_context_for(struct arena *arena, const struct engine *engine, const struct caller *caller);
bool schema_shows(const struct schema_context *context, const struct tool *tool, const struct param *param);
const char *schema_type_name(const struct param *param);

/* Writes the members name, description and inputSchema. */
void schema_add_tool(struct arena *arena, struct buf *out, const struct schema_context *context,
                     const struct tool *tool);
/* Writes the members annotations and, for an elevated tool, _meta. */
void schema_add_annotations(struct buf *out, const struct tool *tool);
