/* Tools in no catalogue: the parts of get_pull_request_context and pr_watch that resources show. */
#pragma once

#include "engine/tool.h"

extern const char *const comment_kinds[];
/* Looking at a watch takes none of its events. */
extern const struct tool tool_view_comments, tool_view_watch, tool_view_watch_comments;
