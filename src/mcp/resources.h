#pragma once

#include "engine/engine.h"

/* Adds, joined by commas, the URIs and templates that the caller can read, or could in this checkout. */
void resources_add_names(struct buf *out, const struct engine *engine, const struct caller *caller);
