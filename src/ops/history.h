/* Questions about the graph of commits. */
#pragma once

#include "engine/listing.h"

/* An operation: sets `sha` to the commit at which two histories last met, or to NULL if they never did. Both are full
 * SHAs. It takes one round trip when one history contains the other. */
void call_find_merge_base(struct call *call, const char *base, const char *head, const char **sha);
/* The same, given the rows of all the commits that the head has and the base lacks, of which there is at least one. */
void call_find_fork_point(struct call *call, const char *base, struct json *ahead, const char **sha);

/* Rows of commits, by their SHA. */
struct commit_index {
    const struct json **rows;
    size_t count;
};

struct commit_index commit_index_of(struct arena *arena, const struct json *rows);
/* The place of a commit in the index, or NULL. */
const struct json **commit_index_find(const struct commit_index *index, struct str sha);
