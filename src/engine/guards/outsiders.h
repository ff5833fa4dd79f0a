/* Marks the issues, pull requests and comments in a reply whose authors cannot write to the repository, and under
 * "lockdown" withholds their text. It works on the finished reply: any object with "user", and "title" or "body". */
#pragma once

#include "engine/call.h"

/* Whether the tool's replies show what people wrote. */
bool tool_shows_authored_text(const struct tool *tool);
bool is_locked_down(const struct call *call, const char *connection_name);
/* An operation, to run beside the tool: reads who can write to the call's repository, if earlier replies make it likely
 * to be needed. Work that only the owner has written needs no such request.
 */
void call_prefetch_writers(struct call *call);
/* An operation, for after the tool. */
void call_mark_outsiders(struct call *call);
/* For after a write, whose reply names no author: under lockdown, takes out the title of an issue or pull request,
 * unless the caller gave it. */
void withhold_written_title(struct call *call);
