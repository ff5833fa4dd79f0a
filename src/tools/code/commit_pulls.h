/* Finds the pull requests through which commits reached a branch. */
#pragma once

#include "engine/listing.h"

/* How far back the branch's history is searched for the merges that brought the commits in. */
#define COMMIT_PULLS_MAX_HISTORY 1500

struct commit_pull {
    const char *sha; /* set by the caller */
    int64_t number;  /* 0 if none was found */
    bool is_unsure;  /* it lies beyond the history that was searched, or the pull requests could not be read */
};

/* An operation. The commits are ancestors of `head`. Of a pull request that was rebased, only the last is found. */
void call_find_pulls(struct call *call, const char *head, struct commit_pull *commits, size_t count);
