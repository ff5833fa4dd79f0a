/* The first steps of the tools that read. */
#pragma once

#include "engine/call.h"

step git_status_start, git_diff_start, git_log_start, git_show_start, git_show_file_start, git_blame_start;
