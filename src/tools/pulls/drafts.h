/* On Gitea and Forgejo, a draft is a pull request whose title starts with a mark such as "WIP:". */
#pragma once

#include "engine/call.h"

/* Adds or removes the mark in the argument "title", as the argument "draft" asks. Without that, a draft stays one.
 * `pull` is its present row, or NULL for a new one. Returns false after failing the call. */
bool draft_mark_title(struct call *call, const struct json *pull);
