/*  read the reviews --> read each one's comments --+--> make notes of the rows --> sort by date --> join the replies
 *  read the forge's lists of notes ----------------+                                                               */
#include "ops/notes.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "engine/fan_out.h"
#include "engine/flavour.h"
#include "ops/reviews.h"
#include "ops/rows.h"

enum { NOTES_PER_STEP = 500 };
/* Each review's comments take a request of their own, so they may use all the connections that the pool keeps. */
enum { REVIEWS_AT_ONCE = FAN_OUT_WIDTH * 2 };

const char *const note_kind_names[] = {"comment", "review", "inline", NULL};

/* One list of the forge's. */
struct source {
    enum note_kind kind;       /* of the rows that do not say */
    const struct json *review; /* whose comments these are, or NULL */
    struct rows rows;
    struct source *next;
};

struct gatherer {
    int64_t index;
    struct notes *notes;
    bool with_conversation;
    const struct json **commented_reviews;
    struct source *sources; /* those that have yet to be made into notes */
    struct json *next_row;  /* of the first of them, once it has been begun */
};

static bool is_submitted(const struct json *row)
{
    return !review_is(row, "REQUEST_REVIEW") && !review_is(row, "PENDING");
}

static void add_note(struct call *call, struct notes *notes, const struct source *source, struct json *row)
{
    row_compact_body(call->arena, row);
    struct note *note = ARENA_MAKE(call->arena, struct note, source->kind, json_get_int(row, "id"),
                                   json_get_int(source->review, "id"), json_get_str(row, "user"),
                                   json_get_str(row, json_get(row, "submitted_at") ? "submitted_at" : "created_at"),
                                   json_get_str(row, "body"), json_get_str(row, "state"), row, .position = notes->count,
                                   .thread_key = json_get_cstr(row, "thread"));
    int kind = words_find(note_kind_names, json_get_str(row, "kind"));
    note->kind = kind >= 0 ? (enum note_kind)kind : source->kind;
    if (note->kind == NOTE_INLINE || note->thread_key) {
        note->placement = ARENA_NEW(call->arena, struct placement);
        *note->placement = placement_of(call, row, source->review);
    }
    timestamp_parse(note->created_at, &note->seconds);
    notes->all[notes->count++] = note;
}

static int by_date(const void *left, const void *right)
{
    const struct note *a = *(struct note *const *)left, *b = *(struct note *const *)right;
    if (a->seconds != b->seconds)
        return COMPARE(a->seconds, b->seconds);
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->position, b->position);
}

static struct next join_replies(struct call *call)
{
    notes_join_replies(call->arena, STATE_OF(call, struct gatherer)->notes);
    return done();
}

static struct next sort_by_date(struct call *call)
{
    struct notes *notes = STATE_OF(call, struct gatherer)->notes;
    qsort(notes->all, notes->count, sizeof *notes->all, by_date);
    for (size_t i = 0; i < notes->count; i++)
        notes->all[i]->position = i;
    return call_yield(call, join_replies);
}

static struct next make_notes(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    for (int i = 0; i < NOTES_PER_STEP && gatherer->sources; i++) {
        struct json *row = gatherer->next_row ? gatherer->next_row : json_first(gatherer->sources->rows.json);
        if (row && is_submitted(row))
            add_note(call, gatherer->notes, gatherer->sources, row);
        gatherer->next_row = row ? row->next : NULL;
        if (!gatherer->next_row)
            gatherer->sources = gatherer->sources->next;
    }
    return gatherer->sources ? call_yield(call, make_notes) : then(sort_by_date);
}

static struct rows *add_source(struct call *call, struct gatherer *gatherer, enum note_kind kind,
                               const struct json *review)
{
    gatherer->sources = ARENA_MAKE(call->arena, struct source, kind, review, .next = gatherer->sources);
    return &gatherer->sources->rows;
}

static struct next count_rows(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    size_t count = 0;
    *add_source(call, gatherer, NOTE_REVIEW, NULL) = gatherer->notes->reviews;
    for (const struct source *source = gatherer->sources; source; source = source->next)
        count += json_count(source->rows.json);
    gatherer->notes->all = ARENA_ARRAY(call->arena, struct note *, count + 1);
    return then(make_notes);
}

static void read_source(struct call *call, struct gatherer *gatherer, enum endpoint_id endpoint, enum note_kind kind,
                        const struct json *review)
{
    if (forge_endpoint(call->forge, endpoint))
        call_list(call,
                  &(struct listing){{endpoint, VARS({"index", var_int(call, gatherer->index)},
                                                    {"review_id", json_get_cstr(review, "id")})}},
                  add_source(call, gatherer, kind, review));
}

static void read_comments_of_review(struct call *worker, void *context, size_t index)
{
    struct gatherer *gatherer = context;
    read_source(worker, gatherer, ENDPOINT_REVIEW_COMMENTS, NOTE_INLINE, gatherer->commented_reviews[index]);
}

static struct next read_review_comments(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    const struct json *reviews = gatherer->notes->reviews.json;
    size_t count = 0;
    gatherer->commented_reviews = ARENA_ARRAY(call->arena, const struct json *, json_count(reviews) + 1);
    json_each (review, reviews)
        if (is_submitted(review) && json_get_int(review, "comments_count") > 0)
            gatherer->commented_reviews[count++] = review;
    /* What a comment's line number means depends on the forge's version. */
    if (count > 0)
        call_learn_flavour(call);
    call_fan_out(call, count, REVIEWS_AT_ONCE, read_comments_of_review, gatherer);
    return done();
}

static struct next read_reviews(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    call_read_reviews(call, gatherer->index, false, &gatherer->notes->reviews);
    return then(read_review_comments);
}

static struct next read_lists(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    if (gatherer->with_conversation)
        read_source(call, gatherer, ENDPOINT_COMMENT_NOTES, NOTE_COMMENT, NULL);
    read_source(call, gatherer, ENDPOINT_REVIEW_NOTES, NOTE_REVIEW, NULL);
    read_source(call, gatherer, ENDPOINT_INLINE_NOTES, NOTE_INLINE, NULL);
    call_spawn(call, read_reviews, gatherer, NULL);
    return then(count_rows);
}

void call_read_notes(struct call *call, int64_t index, bool optional, struct notes *notes)
{
    *notes = (struct notes){0};
    call_spawn(call, read_lists, ARENA_MAKE(call->arena, struct gatherer, index, notes, .with_conversation = true),
               optional ? &notes->outcome : NULL);
}

void call_read_review_notes(struct call *call, int64_t index, struct notes *notes)
{
    *notes = (struct notes){0};
    call_spawn(call, read_lists, ARENA_MAKE(call->arena, struct gatherer, index, notes), NULL);
}
