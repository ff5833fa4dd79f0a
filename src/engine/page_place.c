#include "engine/page_place.h"

#include <zlib.h>

#include "engine/params.h"

/* A place is one number with these three as the radixes of its digits, and is below 2^53, where clients' integers end.
 * Its middle digit is never 0, which tells it from a plain page number. */
enum { POSITIONS = 10000000, ANCHORS = 90000, REMAINDERS = 10000 };
/* The most that a list is taken to have moved between two pages. */
enum { MAX_SHIFT = 1000 };

struct page_place page_place_of(const struct call *call)
{
    int64_t page = arg_int(call, param_page.name);
    if (page < POSITIONS)
        return (struct page_place){(page - 1) * arg_int(call, param_limit.name)};
    return (struct page_place){page % POSITIONS, MAX(page / POSITIONS % ANCHORS - 1, 0), page / POSITIONS / ANCHORS};
}

int64_t page_place_encode(const struct call *call, struct page_place place)
{
    int64_t limit = arg_int(call, param_limit.name), remaining = place.remaining < REMAINDERS ? place.remaining : 0;
    if ((!place.anchor && place.position % limit == 0) || place.position >= POSITIONS)
        return place.position / limit + 1;
    return (remaining * ANCHORS + place.anchor + 1) * POSITIONS + place.position;
}

/* Numbers are added as they are, so that the neighbours in a list of issues never share a fingerprint. */
int64_t page_place_anchor(const struct call *call, struct str row)
{
    const struct view *view = tool_view(call->tool);
    field_set identifying = view ? view_fields_with(view, FIELD_ID) : 0;
    struct arena arena = {0};
    uint64_t sum = 0;
    json_each (member, identifying ? json_parse(&arena, row, NULL) : NULL)
        if (view_field_named(view, member->key) & identifying)
            sum += member->type == JSON_NUMBER ? (uint64_t)json_int(member)
                                               : crc32_z(0, (const Bytef *)member->text.data, member->text.len);
    arena_free(&arena);
    return sum ? (int64_t)(sum % (ANCHORS - 2)) + 1 : 0;
}

int64_t page_place_expected(struct page_place place, int64_t total)
{
    int64_t shift = total >= 0 && place.remaining ? total - place.remaining - place.position : 0;
    return MAX(place.position + MAX(MIN(shift, MAX_SHIFT), -MAX_SHIFT), 0);
}

int64_t page_place_find(const struct call *call, struct page_place place, struct str rows, int64_t first, int64_t total)
{
    /* A row that is further on than the list's growth explains has moved by itself, past rows that were not shown. */
    int64_t last = total >= 0 && place.remaining ? MAX(place.position, page_place_expected(place, total)) : INT64_MAX;
    for (int64_t position = first; rows.len > 0 && position <= last; position++) {
        struct str row = str_cut(&rows, '\n');
        if (position >= place.position - MAX_SHIFT && page_place_anchor(call, row) == place.anchor)
            return position;
    }
    return -1;
}
