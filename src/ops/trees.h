/* What a commit holds at given paths. Read from git trees: the contents route hides modes, and is slow on a large
 * directory because it looks up each entry's last commit. */
#pragma once

#include "engine/listing.h"
#include "forge/tree.h"

struct tree_entry {
    struct str path; /* set by the caller, as check_tree_path leaves it; empty for the root */
    enum entry_kind kind;
    const char *sha;
    size_t size;
    struct str blocked_by; /* of an absent entry: the part of its path that exists and is no directory */
    size_t walked;         /* how much of the path has been followed */
};

/* An operation: fills in the entries. Each directory on the way is read once, a level at a time. */
void call_find_entries(struct call *call, const char *commit, struct tree_entry *entries, size_t count);

/* A parameter check: a path inside a repository. Drops a leading "/" or "./" and a trailing "/". */
const char *check_tree_path(struct arena *arena, struct str *text);
bool is_at_or_below(struct str path, struct str directory);
