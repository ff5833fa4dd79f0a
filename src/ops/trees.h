/* What a commit holds at given paths. Read from git trees: the contents route hides modes, and is slow on a large
 * directory because it looks up each entry's last commit. */
#pragma once

#include "engine/listing.h"
#include "forge/tree.h"

struct tree_entry {
    /* Set by the caller. */
    struct str path;    /* as check_tree_path leaves it, and not empty */
    bool may_be_absent; /* also read the directories above, which is needed for the last two members */

    enum entry_kind kind;
    const char *sha;
    size_t size;
    struct str blocked_by;       /* of an absent entry: the part of its path that exists and is no directory */
    struct str absent_directory; /* of an absent entry: the highest directory above it that does not exist */
};

/* An operation: fills in the entries, reading their directories side by side. A ref that does not exist holds nothing,
 * so the caller must resolve it as well. */
void call_find_entries(struct call *call, const char *ref, struct tree_entry *entries, size_t count);
/* Fills in the kind, SHA and size from a row of ENDPOINT_TREE. */
void tree_entry_read(struct arena *arena, struct tree_entry *entry, const struct json *row);
/* Whether both are absent, or have the same content and mode. */
bool tree_entries_equal(const struct tree_entry *a, const struct tree_entry *b);
/* A request for the rows of a directory, which is empty for the root. It has none if there is no such directory. */
struct request tree_request(struct call *call, enum endpoint_id endpoint, const char *ref, struct str directory);

/* A parameter check: a path inside a repository. Drops a leading "/" or "./" and a trailing "/". */
const char *check_tree_path(struct arena *arena, struct str *text);
bool is_at_or_below(struct str path, struct str directory);
/* Empty for a path in the root. */
struct str path_directory(struct str path);
struct str path_name(struct str path);
/* Byte by byte, as git orders the files of a diff. */
int path_compare(struct str a, struct str b);
