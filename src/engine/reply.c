#include "engine/reply.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "engine/params.h"

/* Kept free for the members around the content. */
enum { ENVELOPE_BYTES = 240, CUT_NOTE_BYTES = 600, LEAST_PROGRESS = 256 };

size_t call_budget(const struct call *call, size_t ceiling)
{
    size_t asked = (size_t)arg_int(call, param_max_bytes.name);
    return MIN(asked ? asked : DEFAULT_BUDGET, ceiling);
}

struct buf *reply_open(struct call *call)
{
    json_open(&call->reply->head, '{');
    return &call->reply->head;
}

struct next reply_close(struct call *call)
{
    json_close(&call->reply->head, '}');
    return done();
}

void reply_add_remark(struct call *call, const char *key, const char *remark)
{
    json_reopen(&call->reply->head);
    json_put_cstr(&call->reply->head, key, remark);
    reply_close(call);
}

struct buf *reply_body(struct call *call)
{
    call->reply->has_body = true;
    return &call->reply->body;
}

struct json *next_arguments(struct call *call, const struct cursor *cursor)
{
    struct json *next = json_copy(call->arena, call->args);
    const char *text = cursor_format(call->arena, cursor);
    json_remove(next, param_cursor.name);
    if (text)
        row_set(call->arena, next, param_cursor.name, text);
    return next;
}

void reply_next(struct call *call, const struct json *changes, const struct cursor *cursor)
{
    struct json *next = next_arguments(call, cursor);
    json_each (change, changes) {
        if (change->type == JSON_NULL)
            json_remove(next, change->key.data);
        else
            json_set(next, change->key.data, json_copy(call->arena, change));
    }
    json_put(&call->reply->head, "next", next);
}

/* Each of these writes a member from `from` on, in about `room` bytes, and returns where it stopped. */
static size_t add_string_part(struct buf *out, struct str text, size_t from, size_t room)
{
    size_t start = out->len;
    for (size_t limit = room;;) {
        struct str part = utf8_head_lines(str_skip(text, from), limit);
        json_add_str(out, part);
        size_t written = out->len - start;
        if (written <= room + 2)
            return from + part.len;
        out->len = start;
        limit = part.len * room / written;
    }
}

static size_t add_array_part(struct buf *out, const struct json *array, size_t from, size_t room)
{
    size_t start = out->len, index = 0;
    json_open(out, '[');
    for (const struct json *item = array->first; item; item = item->next, index++) {
        size_t before = out->len;
        if (index >= from)
            json_add(out, item);
        if (index > from && out->len - start > room) {
            out->len = before;
            break;
        }
    }
    json_close(out, ']');
    return index;
}

static const struct json *largest_member(struct call *call, const struct json *object, size_t *size)
{
    struct buf *scratch = arena_buf(call->arena);
    const struct json *largest = NULL;
    *size = 0;
    json_each (member, object) {
        scratch->len = 0;
        if (member->type == JSON_STRING || member->type == JSON_ARRAY)
            json_add(scratch, member);
        if (scratch->len > *size) {
            largest = member;
            *size = scratch->len;
        }
    }
    return largest;
}

/* Of the text before a position. A list has none, since its items may hold times and counts that change. */
static uint32_t fingerprint(const struct json *member, size_t position)
{
    return (uint32_t)crc32_z(0, (const Bytef *)member->text.data, MIN(position, member->text.len));
}

void reply_add_cut(struct buf *out, const char *field, size_t from, size_t to, size_t whole)
{
    json_open_at(out, "cut", '{');
    json_put_cstr(out, "field", field);
    json_put_size(out, "from", from);
    json_put_size(out, "to", to);
    json_put_size(out, "of", whole);
    json_close(out, '}');
}

/* Writes an object with only part of its largest member. Returns where that goes on, or a zeroed cursor at its end. */
static struct cursor add_cut_object(struct call *call, struct buf *out, struct str text, size_t budget)
{
    size_t size;
    const struct json *object = json_parse(call->arena, text, NULL), *largest = largest_member(call, object, &size);
    if (!largest) {
        json_add_raw(out, text);
        return (struct cursor){0};
    }
    size_t rest = text.len - size + CUT_NOTE_BYTES,
           room = budget > rest + LEAST_PROGRESS ? budget - rest : LEAST_PROGRESS;
    size_t whole = largest->type == JSON_STRING ? largest->text.len : largest->count;
    size_t from = MIN((size_t)call->cursor.position, whole), to = whole;
    if (call->cursor.fingerprint && call->cursor.fingerprint != fingerprint(largest, from))
        call_fail(call, "The text of %s has changed since its earlier parts were read. Start again without \"cursor\".",
                  quoted(call->arena, largest->key));
    json_open(out, '{');
    json_each (member, object) {
        json_key_escaped(out, member->key);
        if (member != largest)
            json_add(out, member);
        else if (member->type == JSON_STRING)
            to = add_string_part(out, member->text, from, room);
        else
            to = add_array_part(out, member, from, room);
    }
    reply_add_cut(out, largest->key.data, from, to, whole);
    json_close(out, '}');
    return to < whole ? (struct cursor){to, fingerprint(largest, to)} : (struct cursor){0};
}

void reply_fit(struct call *call)
{
    struct reply *reply = call->reply;
    size_t budget = MAX(call_budget(call, call->engine->config->max_diff_bytes), DEFAULT_BUDGET);
    /* Pages and two-block replies fit themselves; a write is never to be repeated; another tool's reply is fitted
     * already. */
    if (reply->head.len <= budget || reply->has_body || reply->is_error || tool_is_paged(call->tool) ||
        call->tool->effect != EFFECT_READ || call->tool->scope == SCOPE_SERVER)
        return;
    struct str whole = arena_str(call->arena, buf_str(&reply->head));
    reply->head.len = 0;
    struct cursor cursor = add_cut_object(call, &reply->head, whole, budget);
    if (cursor.position > 0) {
        json_reopen(&reply->head);
        reply_next(call, NULL, &cursor);
        json_close(&reply->head, '}');
    }
}

void reply_page_window(const struct call *call, struct listing *listing)
{
    listing->skip = page_place_of(call).position;
    listing->take = arg_int(call, param_limit.name);
    listing->max_bytes = DEFAULT_BUDGET;
    listing->is_page = true;
}

/* The rows from `start` on that are still to be shown, or -1. In the order "leastupdate", a row that the caller has
 * seen and changed moves to the end, so the list ends where it did when paging began. */
static int64_t rows_left(const struct call *call, const struct rows *rows, int64_t start)
{
    int64_t noted = page_place_of(call).remaining, left = rows->total >= 0 ? MAX(rows->total - start, 0) : -1;
    return noted && !rows->lost_place && arg_is(call, "sort", "leastupdate") ? MIN(noted, left) : left;
}

struct next reply_page(struct call *call, const struct rows *rows)
{
    struct buf *out = &call->reply->head;
    int64_t asked = page_place_of(call).position, start = asked + rows->shift, left = rows_left(call, rows, start);
    bool ends_early = left > 0 && left < rows->total - start;
    size_t used = out->len + ENVELOPE_BYTES, room = DEFAULT_BUDGET - MIN(used, DEFAULT_BUDGET / 2);
    struct str lines = buf_str(rows->text);
    struct str following = rows->following;
    int64_t count = 0;
    for (struct str rest = lines; rest.len > 0 && !(ends_early && count == left); count++) {
        struct str row = str_cut(&rest, '\n');
        if (lines.len - rest.len > room && count > 0) {
            following = row;
            break;
        }
    }
    bool oversized = count == 1 && lines.len > room && !memchr(lines.data, '\n', room);
    bool more = (count < rows->count || rows->more) && !(ends_early && count == left);
    int64_t limit = arg_int(call, param_limit.name);
    if (rows->total >= 0)
        json_put_int(out, "total_count", rows->total);
    json_put_int(out, "count", count);
    json_put_int(out, "page", asked / limit + 1);
    if (more)
        json_put_int(out, "next_page",
                     page_place_encode(call, (struct page_place){start + count, page_place_anchor(call, following),
                                                                 MAX(left - count, 0)}));
    if (rows->lost_place)
        json_put_cstr(out, "note",
                      "The list has changed since the last page, so some of these may have been shown already.");
    else if (more && count < limit && lines.len > room)
        json_put_cstr(out, "note", "Cut to fit; pass next_page as page, with the same limit, for the rest.");
    if (rows->stopped)
        json_put_cstr(out, "incomplete",
                      arena_printf(call->arena,
                                   "Stopped after %" PRId64
                                   " pages of the forge's list; narrow the filters to see more.",
                                   rows->stopped));
    json_open_at(out, "items", '[');
    struct cursor cursor = oversized ? add_cut_object(call, out, str_cut(&lines, '\n'), room) : (struct cursor){0};
    for (int64_t i = oversized; i < count; i++)
        json_add_raw(out, str_cut(&lines, '\n'));
    json_close(out, ']');
    if (cursor.position > 0)
        reply_next(call, NULL, &cursor);
    return reply_close(call);
}

struct next reply_page_of(struct call *call, struct str all_rows)
{
    struct rows rows = {0};
    for (struct str rest = all_rows; rest.len > 0; rows.total++)
        str_cut(&rest, '\n');
    rows_take_page(call, &rows, all_rows, 0);
    return reply_page(call, &rows);
}
