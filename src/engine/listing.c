/*  start_reading --> request_pages --> read_pages --> conclude --> parse_rows
 *     ^   ^                ^              |  |           |
 *     |   |                +---- more ----+  |           |
 *     |   +---- the server's cap is lower ---+           |
 *     +---- the page's first row has moved: read around it
 *
 * The first request asks for as little as may answer. Once the total is known, the rest is asked for at once. */
#include "engine/listing.h"

#include <assert.h>
#include <inttypes.h>

#include "engine/flavour.h"
#include "engine/params.h"

/* When they are known to be needed, as many pages as the pool has connections to one forge; otherwise a few. */
enum { PAGES_AT_ONCE = 32, PAGES_AHEAD = 6 };
#define MAX_ROWS_BYTES (64 * MIB)
#define PARSE_SLICE_BYTES (128 * KIB)

struct lister {
    struct listing listing;
    struct rows *rows;
    struct call *call;
    struct paging paging; /* the endpoint's, with the page size as it is learnt */
    int64_t page_size, next_page, pages_read;
    int64_t forge_total; /* rows before filtering, or -1 */
    int64_t passed;      /* rows that have passed the filter */
    bool at_end, asked_for_cap, seeks_place;
    struct response peek_response;
    struct decoded peek; /* the row after a page, where the forge's pages end with it */
    struct decoded pages[PAGES_AT_ONCE];
    size_t page_count;
    struct response settings;
    struct decoded samples[2]; /* the first pages, unfiltered, where the settings cannot be read */
    struct str unparsed;
    struct json *parsed;
};

static struct next start_reading(struct call *call);
static struct next read_pages(struct call *call);
static void request_page(struct lister *lister, struct decoded *page, int64_t number, bool filtered);

static int64_t window_end(const struct lister *lister)
{
    return lister->listing.take ? lister->listing.skip + lister->listing.take : INT64_MAX;
}

/* Whether a row's place in the list follows from its page, so that earlier pages need not be read. */
static bool can_seek(const struct lister *lister)
{
    return !lister->listing.filter.keep && !decoder_withholds(lister->call, lister->listing.request.endpoint) &&
           !lister->paging.unpaged;
}

static bool is_size_unknown(const struct lister *lister)
{
    return lister->paging.fixed && !lister->paging.size;
}

static void take_row(struct lister *lister, int64_t position, struct str row)
{
    struct rows *rows = lister->rows;
    size_t max_bytes = lister->listing.max_bytes;
    if (position >= window_end(lister) || (max_bytes && rows->text->len > max_bytes)) {
        if (lister->listing.is_page && rows->following.len == 0)
            rows->following = arena_str(lister->call->arena, row);
        rows->more = true;
    } else if (position >= lister->listing.skip) {
        buf_add(rows->text, row);
        buf_add_char(rows->text, '\n');
        rows->count++;
    }
}

static void forget_rows(struct lister *lister)
{
    struct rows *rows = lister->rows;
    rows->text->len = 0;
    rows->count = rows->withheld = lister->passed = 0;
    rows->more = false;
    rows->following = STR("");
}

/* A list that comes all at once is sliced as it streams. */
static void on_unpaged_row(void *context, int64_t index, struct str row)
{
    struct lister *lister = context;
    if (index == 0)
        forget_rows(lister);
    if (lister->rows->text->len <= MAX_ROWS_BYTES)
        take_row(lister, lister->passed++, row);
}

void rows_take_page(struct call *call, struct rows *rows, struct str lines, int64_t first)
{
    struct page_place place = page_place_of(call);
    int64_t start = place.anchor ? page_place_find(call, place, lines, first, rows->total) : place.position;
    int64_t limit = arg_int(call, param_limit.name);
    rows->lost_place = start < 0;
    /* Showing a row twice does less harm than leaving one out. */
    if (rows->lost_place)
        start = rows->total >= 0 && place.remaining ? MIN(place.position, page_place_expected(place, rows->total))
                                                    : MAX(place.position - limit, 0);
    rows->shift = start - place.position;
    rows->text = arena_buf(call->arena);
    rows->count = 0;
    for (int64_t position = first; lines.len > 0 && position < start + limit; position++) {
        struct str row = str_cut(&lines, '\n');
        if (position >= start) {
            buf_add(rows->text, row);
            buf_add_char(rows->text, '\n');
            rows->count++;
        }
    }
    if (lines.len > 0) {
        rows->following = str_cut(&lines, '\n');
        rows->more = true;
    }
}

static bool is_page(const struct lister *lister)
{
    return lister->listing.is_page && lister->listing.take;
}

static bool has_moved(const struct lister *lister)
{
    struct str lines = buf_str(lister->rows->text);
    int64_t anchor = is_page(lister) ? page_place_of(lister->call).anchor : 0;
    return anchor && page_place_anchor(lister->call, str_cut(&lines, '\n')) != anchor;
}

static struct next read_around_place(struct lister *lister)
{
    struct listing *listing = &lister->listing;
    struct page_place place = page_place_of(lister->call);
    int64_t expected = page_place_expected(place, lister->rows->total), margin = MAX(listing->take, lister->page_size);
    listing->skip = MAX(MIN(place.position, expected) - margin, 0);
    listing->take += MAX(place.position, expected) + margin - listing->skip;
    listing->max_bytes = 0;
    lister->seeks_place = true;
    return then(start_reading);
}

/* Builds `rows->json` from the text, a slice at a time. */
static struct next parse_rows(struct call *call)
{
    struct lister *lister = STATE_OF(call, struct lister);
    for (size_t before = lister->unparsed.len; lister->unparsed.len > 0;) {
        if (before - lister->unparsed.len > PARSE_SLICE_BYTES)
            return call_yield(call, parse_rows);
        struct json *row = json_parse(call->arena, str_cut(&lister->unparsed, '\n'), NULL);
        if (!row)
            return call_fail(call, "A row of the forge's list is too large to read.");
        json_append(lister->parsed, row);
    }
    lister->rows->json = lister->parsed;
    return done();
}

static struct next conclude(struct lister *lister)
{
    struct rows *rows = lister->rows;
    if (rows->text->len > MAX_ROWS_BYTES)
        return call_fail(lister->call, "The list is larger than 64 MiB. Narrow the request.");
    if (can_seek(lister) && lister->forge_total >= 0)
        rows->total = lister->forge_total;
    else if (lister->at_end && (!can_seek(lister) || rows->count > 0 || lister->listing.skip == 0))
        rows->total = lister->passed;
    if (lister->seeks_place)
        rows_take_page(lister->call, rows, buf_str(rows->text), lister->listing.skip);
    else if (has_moved(lister))
        return read_around_place(lister);
    if (lister->listing.text_only)
        return done();
    lister->unparsed = buf_str(rows->text);
    lister->parsed = json_new(lister->call->arena, JSON_ARRAY);
    return then(parse_rows);
}

/* A short first page shows the cap if the list goes on after it. The same rows again mean that it is not paged. */
static struct next after_samples(struct call *call)
{
    struct lister *lister = STATE_OF(call, struct lister);
    const struct decoded *first = &lister->samples[0], *second = &lister->samples[1];
    bool goes_on = second->row_count > 0 && !str_equal(buf_str(first->text), buf_str(second->text));
    if (!goes_on || first->row_count == 0 || first->row_count >= lister->page_size)
        return then(read_pages);
    lister->paging.size = first->row_count;
    return then(start_reading);
}

static struct next sample_first_pages(struct lister *lister)
{
    for (size_t i = 0; i < COUNT_OF(lister->samples); i++)
        request_page(lister, &lister->samples[i], (int64_t)i + 1, false);
    return then(after_samples);
}

static struct next after_settings(struct call *call)
{
    struct lister *lister = STATE_OF(call, struct lister);
    int64_t cap = json_get_int(lister->settings.json, "max_response_items");
    if (lister->settings.outcome.retryable)
        return call_fail_with(call, &lister->settings.outcome);
    lister->asked_for_cap = true;
    if (cap <= 0)
        return sample_first_pages(lister);
    call->forge->page_cap = cap;
    call->forge->page_cap_valid_until = loop_now() + FORGE_FACTS_MS;
    return then(cap < lister->page_size ? start_reading : read_pages);
}

/* A short page is the last one, or the sign of a server whose cap is lower than was asked for. */
static bool may_be_capped(const struct lister *lister, const struct decoded *page, int64_t number)
{
    bool is_short = page->row_count > 0 && page->row_count < lister->page_size;
    bool total_agrees =
        !lister->paging.ignore_total && page->hints.total == (number - 1) * lister->page_size + page->row_count;
    /* On a later page that may be chance: page 2 by 30 of 50 rows has 20, but so does any under a cap of 20. */
    bool by_chance = !lister->paging.size && number > 1;
    /* A page that was read before this one has already shown whether the size is allowed. */
    bool is_first_read = lister->pages_read == 0 && page == lister->pages;
    return is_short && is_first_read && (!total_agrees || by_chance) &&
           forge_endpoint(lister->call->forge, ENDPOINT_API_SETTINGS);
}

static void take_page(struct lister *lister, const struct decoded *page, int64_t number)
{
    if (can_seek(lister))
        lister->passed = (number - 1) * lister->page_size;
    for (struct str lines = buf_str(page->text); lines.len > 0;)
        take_row(lister, lister->passed++, str_cut(&lines, '\n'));
    lister->rows->withheld += page->withheld;
    /* Some endpoints drop rows that the caller may not see after paging, so a total outranks a short page. */
    bool trusts_headers = !lister->paging.ignore_total;
    if (trusts_headers && page->hints.total >= 0) {
        lister->forge_total = page->hints.total;
        lister->at_end = number * lister->page_size >= page->hints.total;
    } else {
        lister->at_end =
            trusts_headers && page->hints.has_links ? !page->hints.links_next : page->row_count < lister->page_size;
    }
    bool knows_of_more = lister->forge_total >= 0 || (trusts_headers && page->hints.links_next);
    if (!lister->at_end && knows_of_more && can_seek(lister) && number * lister->page_size >= window_end(lister))
        lister->rows->more = true;
}

static int64_t max_pages(const struct lister *lister)
{
    return lister->listing.max_pages ? lister->listing.max_pages : LISTING_MAX_PAGES;
}

static void request_page(struct lister *lister, struct decoded *page, int64_t number, bool filtered)
{
    struct request request = lister->listing.request;
    request.page = number;
    request.page_size = lister->page_size;
    struct buf *text = page->text ? page->text : arena_buf(lister->call->arena);
    text->len = 0;
    *page = (struct decoded){text, filtered ? lister->listing.filter : (struct row_filter){0},
                             lister->paging.unpaged ? on_unpaged_row : NULL, lister, .unfiltered = !filtered};
    call_fetch_text(lister->call, &request, ARENA_NEW(lister->call->arena, struct response), page);
}

/* Asks for the row after the window as a page of one row, which costs less than the whole next page. The next page is
 * found by that row. The list's total cannot replace it: it does not say on which side of the place a row came or went.
 */
static void request_following(struct lister *lister)
{
    struct request request = lister->listing.request;
    request.page = window_end(lister) + 1;
    request.page_size = 1;
    request.optional = true;
    lister->peek = (struct decoded){arena_buf(lister->call->arena)};
    call_fetch_text(lister->call, &request, &lister->peek_response, &lister->peek);
}

static void take_following(struct lister *lister)
{
    if (lister->at_end || lister->passed != window_end(lister) || lister->peek.row_count != 1)
        return;
    struct str lines = buf_str(lister->peek.text);
    if (lines.len > 0)
        take_row(lister, lister->passed, str_cut(&lines, '\n'));
}

static struct next request_pages(struct lister *lister)
{
    int64_t last = lister->next_page;
    if (lister->forge_total >= 0)
        last = (lister->forge_total - 1) / lister->page_size + 1;
    else if (lister->listing.reads_ahead && lister->pages_read > 0)
        last += PAGES_AHEAD - 1;
    if (can_seek(lister) && lister->listing.take) {
        int64_t window_last = (window_end(lister) - 1) / lister->page_size + 1;
        last =
            lister->forge_total >= 0 ? MIN(last, window_last) : MIN(window_last, lister->next_page + PAGES_AHEAD - 1);
        if (is_page(lister) && last == window_last && window_end(lister) % lister->page_size == 0 &&
            !lister->paging.fixed)
            request_following(lister);
    } else if (lister->listing.take) {
        /* A filter may be satisfied by any page, so reading ahead grows with what has been read. */
        last = MIN(last, lister->next_page + MAX(2 * lister->pages_read, PAGES_AHEAD) - 1);
    }
    int64_t count = MIN(MIN(last - lister->next_page + 1, PAGES_AT_ONCE), max_pages(lister) - lister->pages_read);
    lister->page_count = (size_t)MAX(count, 1);
    for (size_t i = 0; i < lister->page_count; i++)
        request_page(lister, &lister->pages[i], lister->next_page + (int64_t)i, true);
    return then(read_pages);
}

static struct next read_pages(struct call *call)
{
    struct lister *lister = STATE_OF(call, struct lister);
    if (lister->paging.unpaged) {
        lister->at_end = true;
        lister->rows->withheld = lister->pages[0].withheld;
        return conclude(lister);
    }
    if (is_size_unknown(lister)) {
        lister->page_size = lister->paging.size = MAX(lister->pages[0].row_count, 1);
        if (lister->listing.skip >= lister->page_size)
            return then(start_reading);
    }
    for (size_t i = 0; i < lister->page_count; i++) {
        const struct decoded *page = &lister->pages[i];
        struct paging *paging = &lister->paging;
        if (!may_be_capped(lister, page, lister->next_page + (int64_t)i))
            continue;
        /* An endpoint's own cap can be lowered too, and the page shows to what. */
        if (paging->size && !paging->fixed && !paging->ignore_total && page->hints.total >= 0) {
            paging->size = page->row_count;
            return then(start_reading);
        }
        if (!paging->size && !lister->asked_for_cap && loop_now() >= call->forge->page_cap_valid_until) {
            call_fetch(call, &(struct request){ENDPOINT_API_SETTINGS, .optional = true}, &lister->settings);
            return then(after_settings);
        }
    }
    /* Another call may have learnt of a lower cap meanwhile. */
    if (!lister->paging.size && call->forge->page_cap < lister->page_size)
        return then(start_reading);
    for (size_t i = 0; i < lister->page_count && !lister->at_end; i++, lister->pages_read++)
        take_page(lister, &lister->pages[i], lister->next_page++);
    take_following(lister);
    lister->rows->more |= !lister->at_end && lister->listing.has_enough && *lister->listing.has_enough;
    if (lister->at_end || lister->rows->more || lister->rows->text->len > MAX_ROWS_BYTES)
        return conclude(lister);
    if (lister->pages_read < max_pages(lister))
        return request_pages(lister);
    if (!lister->listing.may_stop)
        return call_fail(call, "The list is too long to read: it has more than %" PRId64 " rows. Narrow the request.",
                         lister->pages_read * lister->page_size);
    lister->rows->stopped = lister->pages_read;
    return conclude(lister);
}

static struct next start_reading(struct call *call)
{
    struct lister *lister = STATE_OF(call, struct lister);
    const struct listing *listing = &lister->listing;
    int64_t cap = lister->paging.size ? lister->paging.size : call->forge->page_cap;
    bool aligned = can_seek(lister) && listing->take && listing->skip % listing->take == 0 && !lister->paging.fixed;

    /* A first page brings the row after it along. */
    lister->page_size = aligned ? MIN(listing->take + (is_page(lister) && listing->skip == 0), cap) : cap;
    lister->peek.row_count = 0;
    lister->next_page = can_seek(lister) && !is_size_unknown(lister) ? listing->skip / lister->page_size + 1 : 1;
    lister->pages_read = 0;
    lister->forge_total = -1;
    lister->at_end = false;
    forget_rows(lister);
    return request_pages(lister);
}

static struct next take_whole(struct call *call)
{
    struct lister *lister = STATE_OF(call, struct lister);
    const struct decoded *whole = &lister->pages[0];
    if (whole->hints.total < 0 || whole->row_count < whole->hints.total)
        return start_reading(call);
    lister->page_size = whole->row_count;
    take_page(lister, whole, 1);
    return conclude(lister);
}

static struct next choose_paging(struct call *call)
{
    struct lister *lister = STATE_OF(call, struct lister);
    enum endpoint_id id = lister->listing.request.endpoint;
    if (!require_endpoint(call, id))
        return done();
    lister->call = call;
    lister->paging = forge_endpoint(call->forge, id)->paging;
    assert(lister->paging.is_list);
    if (!lister->paging.whole_without_page || lister->listing.take)
        return start_reading(call);
    request_page(lister, &lister->pages[0], 0, true);
    return then(take_whole);
}

static struct next learn_flavour(struct call *call)
{
    if (endpoint_varies(STATE_OF(call, struct lister)->listing.request.endpoint))
        call_learn_flavour(call);
    return then(choose_paging);
}

void call_list(struct call *call, const struct listing *listing, struct rows *rows)
{
    struct lister *lister = ARENA_MAKE(call->arena, struct lister, .listing = *listing);
    lister->listing.request = request_copy(call->arena, &listing->request);
    lister->listing.request.optional = false;
    lister->rows = rows;
    *rows = (struct rows){.text = arena_buf(call->arena), .total = -1};
    call_spawn(call, learn_flavour, lister, listing->request.optional ? &rows->outcome : NULL);
}
