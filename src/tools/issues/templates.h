/* Issue templates. The API lists them, but only the web page fills one in, so that is done here. */
#pragma once

#include "engine/call.h"

extern const struct param param_template, param_template_fields;

/* The start of create_issue with a template: sends the title, body, labels and assignees that it gives. */
struct next create_from_template(struct call *call);
