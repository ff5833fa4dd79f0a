#include "ops/notes.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/timestamp.h"
#include "engine/fan_out.h"
#include "engine/flavour.h"
#include "ops/pull.h"
#include "ops/rows.h"

const char *const note_kind_names[] = {"comment", "review", "inline", NULL};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A note with what it is sorted by. */
struct entry {
    struct note note;
    int64_t seconds;
    size_t position;
    struct placement placement;
};

struct gatherer {
    int64_t index;
    struct notes *notes;
    struct buf *all; /* of pointers to notes */
    bool with_conversation;
    const struct json **commented_reviews;
    size_t commented_count;
};

struct source {
    struct gatherer *gatherer;
    enum endpoint_id endpoint;
    enum note_kind kind; /* of the rows that do not say */
    const struct json *review;
    struct rows rows;
};

static const struct entry *entry_at(const void *pointer)
{
    return CONTAINER_OF(*(struct note *const *)pointer, struct entry, note);
}

static void add_note(struct call *call, const struct source *source, struct json *row)
{
    struct entry *entry = ARENA_NEW(call->arena, struct entry);
    struct note *note = &entry->note;
    row_compact_body(call->arena, row);
    *note = (struct note){source->kind,
                          json_get_int(row, "id"),
                          json_get_int(source->review, "id"),
                          json_get_str(row, "user"),
                          json_get_str(row, json_get(row, "submitted_at") ? "submitted_at" : "created_at"),
                          json_get_str(row, "body"),
                          json_get_str(row, "state"),
                          row};
    for (enum note_kind kind = 0; note_kind_names[kind]; kind++)
        if (str_is(json_get_str(row, "kind"), note_kind_names[kind]))
            note->kind = kind;
    note->thread_key = json_get_cstr(row, "thread");
    if (note->kind == NOTE_INLINE || note->thread_key) {
        entry->placement = placement_of(call, row, source->review);
        note->placement = &entry->placement;
    }
    timestamp_parse(note->created_at, &entry->seconds);
    entry->position = source->gatherer->all->len / sizeof note;
    buf_add(source->gatherer->all, (struct str){(const char *)&note, sizeof note});
}

static bool is_submitted(const struct json *row)
{
    return !words_contain(WORDS("REQUEST_REVIEW", "PENDING"), json_get_str(row, "state").data);
}

static struct next take_rows(struct call *call)
{
    const struct source *source = STATE_OF(call, struct source);
    json_each (row, source->rows.json)
        if (is_submitted(row))
            add_note(call, source, row);
    return done();
}

static struct next read_source(struct call *call)
{
    struct source *source = STATE_OF(call, struct source);
    call_list(call,
              &(struct listing){{source->endpoint, VARS({"index", var_int(call, source->gatherer->index)},
                                                        {"review_id", json_get_cstr(source->review, "id")})}},
              &source->rows);
    return then(take_rows);
}

static void gather(struct call *call, struct gatherer *gatherer, enum endpoint_id endpoint, enum note_kind kind,
                   const struct json *review)
{
    if (forge_endpoint(call->forge, endpoint))
        call_spawn(call, read_source, ARENA_MAKE(call->arena, struct source, gatherer, endpoint, kind, review), NULL);
}

static void read_review(struct call *worker, void *context, size_t index)
{
    struct gatherer *gatherer = context;
    gather(worker, gatherer, ENDPOINT_REVIEW_COMMENTS, NOTE_INLINE, gatherer->commented_reviews[index]);
}

static struct next read_review_comments(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    call_fan_out(call, gatherer->commented_count, FAN_OUT_WIDTH, read_review, gatherer);
    return done();
}

static struct next take_reviews(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    const struct json *reviews = gatherer->notes->reviews.json;
    gatherer->commented_reviews = ARENA_ARRAY(call->arena, const struct json *, json_count(reviews) + 1);
    json_each (review, reviews) {
        if (!is_submitted(review))
            continue;
        add_note(call, &(struct source){gatherer, .kind = NOTE_REVIEW}, review);
        if (json_get_int(review, "comments_count") > 0)
            gatherer->commented_reviews[gatherer->commented_count++] = review;
    }
    if (gatherer->commented_count > 0)
        call_learn_flavour(call);
    return then(read_review_comments);
}

static struct next read_reviews(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    call_read_reviews(call, gatherer->index, false, &gatherer->notes->reviews);
    return then(take_reviews);
}

static int by_date(const void *left, const void *right)
{
    const struct entry *a = entry_at(left), *b = entry_at(right);
    if (a->seconds != b->seconds)
        return COMPARE(a->seconds, b->seconds);
    if (a->note.kind != b->note.kind)
        return COMPARE(a->note.kind, b->note.kind);
    return a->note.id != b->note.id ? COMPARE(a->note.id, b->note.id) : COMPARE(a->position, b->position);
}

/* Orders notes so that those of one thread, or of one stored line of one file, are together. */
static int compare_stored_lines(const struct note *a, const struct note *b)
{
    int order = strcmp(str_of(a->thread_key).data, str_of(b->thread_key).data);
    if (order || a->thread_key)
        return order;
    if (a->placement->stored_line != b->placement->stored_line)
        return COMPARE(a->placement->stored_line, b->placement->stored_line);
    if (a->placement->on_old_side != b->placement->on_old_side)
        return COMPARE(a->placement->on_old_side, b->placement->on_old_side);
    return strcmp(a->placement->path.data, b->placement->path.data);
}

static const char *counted_in(const struct placement *placement)
{
    return str_of(placement->blamed_commit ? placement->blamed_commit : placement->review_commit).data;
}

/* Equal for notes that were written on the same line of the same commit. */
static int compare_origins(const struct note *a, const struct note *b)
{
    int order = compare_stored_lines(a, b);
    return order || a->thread_key ? order : strcmp(counted_in(a->placement), counted_in(b->placement));
}

static struct str last_code_line(const struct placement *placement)
{
    return placement->code.count > 0 ? placement->code.lines[placement->code.count - 1] : STR("");
}

/* Equal for notes that the forge shows together, and that are about the same line. */
static int compare_places(const struct note *a, const struct note *b)
{
    int order = compare_stored_lines(a, b);
    if (order || a->thread_key)
        return order;
    if (a->placement->line || b->placement->line)
        return COMPARE(a->placement->line, b->placement->line);
    struct str left = last_code_line(a->placement), right = last_code_line(b->placement);
    if (left.len != right.len)
        return COMPARE(left.len, right.len);
    return left.len > 0 ? memcmp(left.data, right.data, left.len) : compare_origins(a, b);
}

static int by_origin(const void *left, const void *right)
{
    int order = compare_origins(&entry_at(left)->note, &entry_at(right)->note);
    return order ? order : by_date(left, right);
}

static int by_place(const void *left, const void *right)
{
    int order = compare_places(&entry_at(left)->note, &entry_at(right)->note);
    return order ? order : by_date(left, right);
}

/* The notes that are in threads, sorted. */
static struct note **threaded_notes(struct arena *arena, const struct notes *notes,
                                    int (*compare)(const void *, const void *), size_t *count)
{
    struct note **threaded = ARENA_ARRAY(arena, struct note *, notes->count + 1);
    *count = 0;
    for (size_t i = 0; i < notes->count; i++)
        if (notes->all[i]->placement)
            threaded[(*count)++] = notes->all[i];
    qsort(threaded, *count, sizeof *threaded, compare);
    return threaded;
}

static struct next join_replies(struct call *call)
{
    size_t count;
    struct note **threaded = threaded_notes(call->arena, STATE_OF(call, struct gatherer)->notes, by_origin, &count);
    for (size_t i = 1; i < count; i++)
        if (compare_origins(threaded[i - 1], threaded[i]) == 0)
            threaded[i]->placement = threaded[i - 1]->placement;
    return done();
}

static struct next put_in_order(struct call *call)
{
    const struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    struct notes *notes = gatherer->notes;
    notes->all = (struct note **)(void *)gatherer->all->data;
    notes->count = gatherer->all->len / sizeof *notes->all;
    if (notes->count > 0)
        qsort(notes->all, notes->count, sizeof *notes->all, by_date);
    return call_yield(call, join_replies);
}

static struct next read_lists(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    if (gatherer->with_conversation)
        gather(call, gatherer, ENDPOINT_COMMENT_NOTES, NOTE_COMMENT, NULL);
    gather(call, gatherer, ENDPOINT_REVIEW_NOTES, NOTE_REVIEW, NULL);
    gather(call, gatherer, ENDPOINT_INLINE_NOTES, NOTE_INLINE, NULL);
    call_spawn(call, read_reviews, gatherer, NULL);
    return then(put_in_order);
}

void call_read_notes(struct call *call, int64_t index, bool optional, struct notes *notes)
{
    *notes = (struct notes){0};
    call_spawn(call, read_lists, ARENA_MAKE(call->arena, struct gatherer, index, notes, arena_buf(call->arena), true),
               optional ? &notes->outcome : NULL);
}

void call_read_review_notes(struct call *call, int64_t index, struct notes *notes)
{
    *notes = (struct notes){0};
    call_spawn(call, read_lists, ARENA_MAKE(call->arena, struct gatherer, index, notes, arena_buf(call->arena)), NULL);
}

static void add_to_thread(struct thread *thread, struct note *note)
{
    const struct json *resolved = json_get(note->row, "resolved");
    *(thread->last ? &thread->last->next_in_thread : &thread->first) = note;
    thread->last = note;
    thread->count++;
    note->thread = thread;
    if (json_is(resolved, JSON_STRING))
        thread->resolution = THREAD_RESOLUTION_UNKNOWN;
    else if (resolved || json_get(note->row, "resolver"))
        thread->resolution = THREAD_RESOLVED;
}

struct placing {
    const struct json *pull;
    struct notes *notes;
};

static struct next make_threads(struct call *call)
{
    struct notes *notes = STATE_OF(call, struct placing)->notes;
    size_t count;
    struct note **threaded = threaded_notes(call->arena, notes, by_place, &count);
    for (size_t i = 0; i < count; i++) {
        bool joins = i > 0 && compare_places(threaded[i - 1], threaded[i]) == 0;
        add_to_thread(joins ? threaded[i - 1]->thread : ARENA_NEW(call->arena, struct thread), threaded[i]);
    }
    return done();
}

static struct next place_first_notes(struct call *call)
{
    const struct placing *placing = STATE_OF(call, struct placing);
    const struct notes *notes = placing->notes;
    struct placement **placements = ARENA_ARRAY(call->arena, struct placement *, notes->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < notes->count; i++)
        if (notes->all[i]->placement == &entry_at(&notes->all[i])->placement)
            placements[count++] = notes->all[i]->placement;
    call_place_comments(call, placing->pull, placements, count);
    return then(make_threads);
}

void call_place_threads(struct call *call, const struct json *pull, struct notes *notes)
{
    call_spawn(call, place_first_notes, ARENA_MAKE(call->arena, struct placing, pull, notes), NULL);
}

void thread_add_resolved(struct buf *out, const struct thread *thread)
{
    if (thread->resolution == THREAD_RESOLUTION_UNKNOWN)
        json_put_cstr(out, "resolved", "unknown");
    else
        json_put_bool(out, "resolved", thread->resolution == THREAD_RESOLVED);
}
