/* The first steps of the tools that read. */
#pragma once

#include "engine/call.h"

step git_status_start, git_diff_start, git_log_start, git_show_start, git_show_file_start, git_blame_start;

/* Answers with the staged changes under these pathspecs, in git_diff's "paths" format. Takes over the call's state. */
struct next git_list_staged(struct call *call, const char *const *pathspecs);
