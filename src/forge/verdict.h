/* The verdict on a commit's or run's checks. "success" has to be earned: every check has finished and none failed,
 * every required one has reported, and nothing that might hide a failure was left unread. */
#pragma once

#include "forge/checks.h"

/* What was found out about the checks. The lists of strings are JSON arrays. */
struct evidence {
    const char *sha;
    struct check_list checks;
    struct run_list runs;
    struct json *required; /* the names that the base branch's protection asks for */
    bool required_are_patterns;
    struct json *unread;  /* a sentence for each thing that could not be read, and might hold a failure */
    struct json *limited; /* a sentence for each way in which the forge or token lets less be known than usual */
    bool is_torn;         /* the list of checks kept moving while its pages were read */
};

/* Adds to one of those lists, which may be NULL so far, unless the text is in it already. */
void evidence_add(struct arena *arena, struct json **list, const char *text);

struct verdict {
    const struct check **checks; /* those that count, in order of name */
    size_t count;
    size_t in[BUCKET_COUNT];
    /* NULL-terminated, or NULL for none. */
    const char *const *missing; /* required, with no check to match */
    const char *const *unread, *const *limited;
    const char *const *blocking; /* required, and missing or not passed; never NULL */
    bool incomplete;             /* more checks may exist or yet appear, so nothing is final */
    bool needs_approval;         /* a run will not start until a person approves it */
};

/* Borrows from `evidence`. */
struct verdict verdict_on(struct arena *arena, const struct evidence *evidence);
/* Whether a check came twice, which means that the list moved between two of its pages. */
bool checks_have_duplicate(struct arena *arena, const struct check_list *checks);
/* success, failure, cancelled, pending, no_checks, or unknown where only what is unread stands in the way of success.
 */
const char *verdict_conclusion(const struct verdict *verdict);
/* There are checks, and waiting will bring no more news of them. */
bool verdict_is_final(const struct verdict *verdict);
/* Changes whenever a check appears, goes, or moves to another bucket, or a finished one is run again. */
uint64_t verdict_digest(const struct verdict *verdict);
/* When the checks last changed, in seconds since 1970; INT64_MAX if one does not say. */
int64_t verdict_changed_at(const struct verdict *verdict);
/* Writes the members conclusion, terminal, counts, the first of the failing, cancelled, pending and missing checks, and
 * what could not be read. */
void verdict_add(struct buf *out, const struct verdict *verdict, bool terminal);
/* Writes only the members missing, needs_approval, unread and limited. */
void verdict_add_gaps(struct buf *out, const struct verdict *verdict);
