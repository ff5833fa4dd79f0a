/* The variables of prompts and resource templates: what they may hold, and their completion. */
#pragma once

#include "mcp/request.h"

struct variable {
    const char *name, *description;
    const char *argument; /* of the tool that it is given to */
    enum { VARIABLE_CHOICE, VARIABLE_PULL, VARIABLE_NAME } type;
    const char *const *words; /* the choices, or for another type what it offers besides */
};

/* Stands for the current branch's pull request, which is the tools' default. */
#define CURRENT_PULL "current"

bool variable_accepts(const struct variable *variable, struct str value);

/* NULL when there is no such prompt, template or variable. */
const struct variable *prompt_variable(struct str prompt, struct str name);
const struct variable *template_variable(struct str template, struct str name);

/* The method completion/complete. */
void completion_complete(struct mcp_request *request);
