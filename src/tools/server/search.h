/* Finds the tools that fit a few words. A rare word counts for more than one that many tools share. */
#pragma once

#include "engine/engine.h"

struct tool_match {
    const struct tool *tool;
    double score;
};

struct tool_search {
    struct tool_match *matches; /* the best first, including tools that are switched off */
    size_t count;
    /* The words ask for a job that no tool does, or match only in passing. The matches are then merely near. */
    bool nothing_fits;
    const char *missing_job; /* that job, such as "manages secrets", where it is a known one */
};

struct tool_search search_tools(struct arena *arena, const struct engine *engine, struct str query);
