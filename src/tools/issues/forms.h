/* The fields of an issue form, as ENDPOINT_ISSUE_TEMPLATES gives them. */
#pragma once

#include "engine/call.h"

/* Writes the member "fields": what each field asks for. */
void form_describe(struct buf *out, const struct json *form);
/* Appends the Markdown that the forge's web page would make of the answers, which go by a field's id or label. Fails
 * the call for an answer that is missing, unknown or invalid. */
void form_render(struct call *call, struct buf *out, const struct json *form, const struct json *answers);
