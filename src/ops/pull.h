/* Reads a pull request, and corrects the fields that Gitea and Forgejo give another meaning than their names have. */
#pragma once

#include "engine/listing.h"

/* An operation: its row, as the forge gives it. */
void call_read_pull(struct call *call, int64_t index, struct response *pull);
/* An operation: sets `sha` to its head. The forge's head_sha goes on following the branch after it is closed. */
void call_read_pull_head(struct call *call, const struct json *pull, const char **sha);

/* A pull request whose diff is to be read next. */
struct settled_pull {
    struct json *row; /* with the true head_sha */
    /* Why the forge's diff and files are of an earlier commit than head_sha, as whole sentences; or NULL. */
    const char *diff_lag;
    bool has_waited; /* so what was read beside this may be of the earlier commit */
};

/* An operation. Just after a push it waits a moment for the forge's diff to catch up. */
void call_read_settled_pull(struct call *call, int64_t index, struct settled_pull *pull);

/* An operation: sets `sha` to the commit that the forge now makes the diff from. A diff that is asked for afterwards is
 * of that commit or a later one. */
void call_read_diff_head(struct call *call, int64_t index, const char **sha);
/* The head that an earlier call found, or NULL. There may have been a push since. */
const char *earlier_diff_head(const struct call *call, int64_t index);

/* open, closed or merged. */
const char *pull_state(const struct json *pull);
/* Where a closed pull request's branch has moved on, this puts its head back and drops the counts that moved too. */
void pull_row_set_head(struct arena *arena, struct json *pull, const char *sha);
/* An AGit pull request has no branch. This marks its row, and gives it the pull request's own ref as its head. */
void pull_show_agit(struct arena *arena, struct json *pull);
