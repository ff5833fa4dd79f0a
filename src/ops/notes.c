#include "ops/notes.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "ops/rows.h"

enum { REVIEWS_AT_ONCE = 8 };

struct gatherer {
    const char *index;
    struct found *notes;
    struct json *all;
    const struct json *last_seen; /* among `all`, in the search for reviews with inline notes */
    struct found lists[REVIEWS_AT_ONCE];
};

struct dated {
    int64_t seconds;
    size_t position;
    struct json *note;
};

static int by_date(const void *left, const void *right)
{
    const struct dated *a = left, *b = right;
    return a->seconds != b->seconds ? (a->seconds > b->seconds) - (a->seconds < b->seconds)
                                    : (a->position > b->position) - (a->position < b->position);
}

static struct next put_in_order(struct call *call)
{
    struct gatherer *gatherer = call->state;
    struct dated *dated = ARENA_ARRAY(call->arena, struct dated, gatherer->all->count + 1);
    size_t count = 0;
    json_each (note, gatherer->all) {
        dated[count] = (struct dated){.position = count, .note = note};
        timestamp_parse(json_get_str(note, "created_at"), &dated[count++].seconds);
        row_compact_body(call->arena, note);
    }
    qsort(dated, count, sizeof *dated, by_date);
    gatherer->notes->json = json_new(call->arena, JSON_ARRAY);
    for (size_t i = 0; i < count; i++)
        json_append(gatherer->notes->json, dated[i].note);
    return done();
}

static struct next read_inline_notes(struct call *call)
{
    struct gatherer *gatherer = call->state;
    const struct source *source = &call_adapter(call)->pulls->review_notes;
    for (size_t i = 0; i < REVIEWS_AT_ONCE; i++)
        rows_move(gatherer->all, gatherer->lists[i].json);
    size_t started = 0;
    for (const struct json *note = gatherer->last_seen ? gatherer->last_seen->next : gatherer->all->first;
         source->path && note && started < REVIEWS_AT_ONCE; note = note->next) {
        gatherer->last_seen = note;
        if (json_get_int(note, "comments_count") > 0)
            call_read_rows(
                call,
                &(struct reading){source, VARS({"index", gatherer->index}, {"review_id", json_get_cstr(note, "id")})},
                &gatherer->lists[started++]);
    }
    return then(started > 0 ? read_inline_notes : put_in_order);
}

static struct next read_lists(struct call *call)
{
    struct gatherer *gatherer = call->state;
    const struct pull_adapter *adapter = call_adapter(call)->pulls;
    for (size_t i = 0; i < COUNT_OF(adapter->notes) && adapter->notes[i].path; i++)
        call_read_rows(call, &(struct reading){&adapter->notes[i], VARS({"index", gatherer->index})},
                       &gatherer->lists[i]);
    return then(read_inline_notes);
}

void call_read_notes(struct call *call, int64_t index, bool optional, struct found *notes)
{
    struct gatherer *gatherer = ARENA_NEW(call->arena, struct gatherer);
    *gatherer = (struct gatherer){var_int(call, index), notes, json_new(call->arena, JSON_ARRAY)};
    *notes = (struct found){0};
    call_spawn(call, read_lists, gatherer, optional ? &notes->outcome : NULL);
}
