#include "ops/notes.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "engine/fan_out.h"
#include "ops/rows.h"

static const enum endpoint_id note_lists[] = {ENDPOINT_COMMENT_NOTES, ENDPOINT_REVIEW_NOTES, ENDPOINT_INLINE_NOTES};

struct gatherer {
    const char *index;
    struct response *notes;
    struct json *all;
    struct rows lists[COUNT_OF(note_lists)];
    struct review_notes {
        const char *review_id;
        struct rows rows;
    } * by_review;
    size_t review_count;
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
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    for (size_t i = 0; i < gatherer->review_count; i++)
        rows_move(gatherer->all, gatherer->by_review[i].rows.json);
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

static void read_review(struct call *worker, void *context, size_t index)
{
    struct gatherer *gatherer = context;
    struct review_notes *review = &gatherer->by_review[index];
    call_list(worker,
              &(struct listing){{ENDPOINT_INLINE_NOTES_OF_REVIEW,
                                 VARS({"index", gatherer->index}, {"review_id", review->review_id})}},
              &review->rows);
}

static struct next read_inline_notes(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    for (size_t i = 0; i < COUNT_OF(note_lists); i++)
        rows_move(gatherer->all, gatherer->lists[i].json);
    gatherer->by_review = ARENA_ARRAY(call->arena, struct review_notes, gatherer->all->count + 1);
    json_each (note, gatherer->all)
        if (json_get_int(note, "comments_count") > 0)
            gatherer->by_review[gatherer->review_count++].review_id = json_get_cstr(note, "id");
    call_fan_out(call, gatherer->review_count, FAN_OUT_WIDTH, read_review, gatherer);
    return then(put_in_order);
}

static struct next read_lists(struct call *call)
{
    struct gatherer *gatherer = STATE_OF(call, struct gatherer);
    for (size_t i = 0; i < COUNT_OF(note_lists); i++)
        if (forge_endpoint(call->forge, note_lists[i]))
            call_list(call, &(struct listing){{note_lists[i], VARS({"index", gatherer->index})}}, &gatherer->lists[i]);
    return then(read_inline_notes);
}

void call_read_notes(struct call *call, int64_t index, bool optional, struct response *notes)
{
    struct gatherer *gatherer =
        ARENA_MAKE(call->arena, struct gatherer, var_int(call, index), notes, json_new(call->arena, JSON_ARRAY));
    *notes = (struct response){0};
    call_spawn(call, read_lists, gatherer, optional ? &notes->outcome : NULL);
}
