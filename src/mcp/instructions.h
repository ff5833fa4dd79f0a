#pragma once

#include "engine/engine.h"

/* What the model is told about the server. Clients cut it at 2,048 characters. */
const char *mcp_instructions(struct arena *arena, const struct engine *engine, const struct caller *caller);
