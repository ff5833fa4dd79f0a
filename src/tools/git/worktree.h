/* What the tools that look at or change the working tree share. */
#pragma once

#include "tools/git/output.h"

/* The options that keep configuration from changing a diff's form or running a program for it. */
#define GIT_DIFF_OPTIONS                                                                                               \
    "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/",             \
        "--submodule=short", "--ignore-submodules=dirty", "--find-renames"

/* The word for one of git's status letters, or NULL for no change. */
const char *change_name(char letter);

/* Reads run no content filter, such as Git LFS, so a filtered file that was only touched looks modified. */
struct unfiltered {
    struct fields fields;
    struct buf *paths;
    bool more;
};

/* An operation, which costs nothing where no filter is configured: finds the files of which that may be true. */
void call_find_unfiltered(struct call *call, struct unfiltered *unfiltered);
/* Writes those files, and the merge, rebase or the like that is in progress. */
void reply_add_worktree_notes(struct call *call, const struct unfiltered *unfiltered);

/* An optional operation, whose output is HEAD's commit and, on a second line, its full ref or "HEAD". */
void call_read_head(struct call *call, struct child *git);
