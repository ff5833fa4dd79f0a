/* All that was said on a pull request: comments, reviews, and the inline comments that make up threads. */
#pragma once

#include "engine/listing.h"
#include "ops/placement.h"

enum note_kind { NOTE_COMMENT, NOTE_REVIEW, NOTE_INLINE };

/* comment, review and inline. */
extern const char *const note_kind_names[];

struct note {
    enum note_kind kind;
    int64_t id;
    int64_t review_id; /* of an inline comment, where the forge keeps them by review */
    struct str user, created_at;
    struct str body;  /* compact, as in the row */
    struct str state; /* of a review: APPROVED, REQUEST_CHANGES, COMMENT or DISMISSED */
    const struct json *row;
    int64_t seconds; /* created_at, since 1970 */
    size_t position; /* among all the notes */

    /* Of a note in a thread. */
    const struct note *root; /* the note that it answers, whose placement it shares; or else itself */
    struct placement *placement;
    const char *thread_key; /* where the forge has threads of its own */
    struct thread *thread;  /* set by call_place_threads */
    struct note *next_in_thread;
};

enum resolution { THREAD_OPEN, THREAD_RESOLVED, THREAD_RESOLUTION_UNKNOWN };

/* Its id and its place are those of its first note. */
struct thread {
    struct note *first, *last;
    size_t count;
    enum resolution resolution;
};

struct notes {
    struct outcome outcome;
    struct note **all; /* oldest first */
    size_t count;
    struct rows reviews; /* as call_read_reviews gives them */
};

/* An operation. A review that has not been submitted is left out, with its comments. */
void call_read_notes(struct call *call, int64_t index, bool optional, struct notes *notes);
/* The same without the conversation, which takes another scope of the token. */
void call_read_review_notes(struct call *call, int64_t index, struct notes *notes);

/* The rest is in threads.c. */

/* Sets each note's root. Reading the notes does this. */
void notes_join_replies(struct arena *arena, const struct notes *notes);
/* An operation: finds where each thread is now. `pull` has the true head_sha. */
void call_place_threads(struct call *call, const struct json *pull, struct notes *notes);

/* Writes the member resolved. */
void thread_add_resolved(struct buf *out, const struct thread *thread);
