/* The top level of a JSON text that is too large to parse, gathered in constant memory. What is nested is left empty,
 * and a long string becomes null. */
#pragma once

#include "base/json.h"

/* Zeroed is ready. */
struct json_outline {
    char text[2 * KIB];
    size_t len;       /* it counts on when `text` is full */
    size_t string_at; /* where in `text` the current string began */
    size_t depth;
    bool in_string, escaped;
};

void json_outline_feed(struct json_outline *outline, struct str chunk);
/* NULL when the outline is not JSON, or is itself too large. */
struct json *json_outline_parse(const struct json_outline *outline, struct arena *arena);
