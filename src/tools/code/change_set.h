/* The changes that one commit would make, worked out and checked without writing anything. */
#pragma once

#include "ops/trees.h"

/* Of the files' content after the change. */
#define CHANGES_MAX_BYTES (8 * MIB)

enum operation { OPERATION_CREATE, OPERATION_UPDATE, OPERATION_MOVE, OPERATION_DELETE, OPERATION_UNSTATED };

extern const char *const operation_names[];

struct change {
    struct change_set *set;
    enum operation operation;
    struct str path, sha;     /* as given */
    const struct json *edits; /* or NULL */
    bool has_content, is_base64;
    struct tree_entry *source, *target; /* what is there now; one and the same, except in a move */
    struct buf *before, *after;
    bool before_is_partial; /* content that is replaced or deleted is read only as far as a diff could show it */
};

struct change_set {
    struct call *call;
    struct change *changes;
    size_t count;
    struct tree_entry *entries;
    size_t entry_count;
    const char *commit; /* NULL in an empty repository */
    bool for_diff;
    size_t bytes;                 /* given or read so far, towards the limit */
    size_t editing;               /* the change whose turn it is */
    const struct json *next_edit; /* of that change */
    size_t edit_number;
};

/* Reads the entries of `files`, and checks them against each other. False after failing the call. */
bool change_set_read(struct call *call, struct change_set *set, const struct json *files);
/* An operation: checks every change against the set's commit, and fills in `before` and `after`. */
void call_work_out_changes(struct call *call, struct change_set *set);
/* Afterwards. */
bool change_has_effect(const struct change *change);
