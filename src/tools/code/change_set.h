/* The changes that one commit would make, worked out and checked without writing anything. */
#pragma once

#include "ops/trees.h"

/* Of the files' content after the change. */
#define CHANGES_MAX_BYTES (8 * MIB)
/* Content is copied and encoded in steps of this size. It is a multiple of three, as base64 needs. */
#define CHANGES_SLICE_BYTES (192 * KIB)

enum operation { OPERATION_CREATE, OPERATION_UPDATE, OPERATION_MOVE, OPERATION_DELETE, OPERATION_UNSTATED };

extern const char *const operation_names[];

struct change {
    struct change_set *set;
    enum operation operation;
    struct str path, sha;                  /* as given */
    const struct json *edits, *executable; /* or NULL */
    bool has_content, is_base64;
    struct tree_entry *source, *target; /* what is there now; one and the same, except in a move */

    struct buf *before, *after;
    bool before_is_partial; /* content that is replaced or deleted is read only as far as a diff could show it */
    bool was_normalized;    /* its line ends, as .gitattributes asks */
    struct response read;
    const char *read_sha; /* of the blob that the forge said it was sending, or NULL */
};

struct change_set {
    struct call *call;
    struct change *changes;
    size_t count;
    struct tree_entry *entries;
    size_t entry_count;
    bool for_diff;
    size_t bytes; /* given or read so far, towards the limit */

    const char *ref, *name; /* what is read: the first for trees, the second for content */
    bool is_by_name, is_unverified;
    size_t editing; /* the change whose turn it is */
    const struct text_edit *edit;
    const struct json *next_edit; /* of that change */
    size_t edit_number;
};

/* Reads the entries of `files`, and checks them against each other. False after failing the call. */
bool change_set_read(struct call *call, struct change_set *set, const struct json *files);
/* An operation of one round trip: checks every change against a commit, which is NULL in an empty repository, and fills
 * in `before` and `after`. */
void call_work_out_changes(struct call *call, struct change_set *set, const char *commit);
/* The same for a branch whose commit is not known yet, or NULL for the default one. It sets `is_unverified`, and does
 * no more, unless the content that it got is surely that of the files which it found. */
void call_try_changes(struct call *call, struct change_set *set, const char *branch, struct outcome *outcome);

/* These are for afterwards. */
enum entry_kind change_kind_after(const struct change *change);
bool change_keeps_content(const struct change *change);
bool change_has_effect(const struct change *change);
/* Whether only a patch can make the commit: a file gains or loses the executable bit, or has a path that git misreads.
 */
bool changes_need_patch(const struct change_set *set);
/* Fails the call with a sentence about one file. */
struct next refuse_change(struct call *call, struct str path, const char *problem);
