/* get_inbox: what needs the caller, across repositories.
 *
 *   (find the repository) --> search for each reason --> judge the caller's own pull requests --> answer */
#include "base/json_write.h"
#include "base/utf8.h"
#include "engine/fan_out.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/target.h"
#include "ops/merge_state.h"
#include "ops/params.h"
#include "ops/pull.h"
#include "tools/catalog.h"
#include "tools/people/filter.h"

/* The items of one reply, which with its other members stays below 4 KB. */
enum { ITEMS_BYTES = 3700, MAX_TITLE_BYTES = 100, MAX_JUDGED = 20, JUDGED_AT_ONCE = 10, MAX_PAGES = 10 };

/* Most urgent first: somebody else waits for a review. */
static const struct reason {
    const char *name;
    const char *filter, *type; /* of the forge's search */
} reasons[] = {
    {"review_requested", "review_requested", "pulls"},
    {"your_pull_request", "created", "pulls"},
    {"assigned", "assigned"},
    {"mentioned", "mentioned"},
};
static const struct reason *const own_pull_request = &reasons[1];

struct item {
    const struct json *row;
    int64_t id;
    const struct reason *reason;
    struct response pull;
    struct merge_state *merge; /* of the caller's own pull request, once it is being judged */
    struct outcome outcome;
};

struct inbox {
    struct repository_filter filter;
    struct response repository;
    struct rows found[COUNT_OF(reasons)];
    size_t counts[COUNT_OF(reasons)];
    struct item *items;
    size_t count, first, end; /* all of them, and the stretch that this reply may show */
};

static void add_kinds(struct buf *out, const char *key, const struct merge_blocker *blockers, size_t count)
{
    if (count == 0)
        return;
    json_open_at(out, key, '[');
    for (size_t i = 0; i < count; i++)
        json_add_cstr(out, blockers[i].kind);
    json_close(out, ']');
}

static void add_merge_state(struct buf *out, const struct item *item)
{
    const struct merge_state *merge = item->merge;
    if (item->outcome.error) {
        json_put_cstr(out, "checks", "unknown");
        json_put_cstr(out, "error", item->outcome.error);
        return;
    }
    json_put_cstr(out, "checks", verdict_conclusion(&merge->ci.verdict));
    json_put_flag(out, "ready",
                  merge->blocker_count + merge->unknown_count == 0 &&
                      str_is(json_get_str(item->pull.json, "state"), "open"));
    add_kinds(out, "blockers", merge->blockers, merge->blocker_count);
    add_kinds(out, "unknown", merge->unknown, merge->unknown_count);
    /* One cause is enough here: get_pull_request gives more. */
    const char *const *unread = merge->ci.verdict.unread;
    json_put_cstr(out, "error", unread && *unread ? *unread : merge_state_error(merge));
}

static void add_item(struct call *call, struct buf *out, const struct item *item)
{
    struct str title = json_get_str(item->row, "title"), shown = utf8_head(title, MAX_TITLE_BYTES);
    json_open(out, '{');
    json_put_cstr(out, "reason", item->reason->name);
    json_put(out, "repository", json_get(item->row, "repository"));
    json_put(out, "number", json_get(item->row, "number"));
    json_put_cstr(out, "title", arena_printf(call->arena, "%.*s%s", STR_ARG(shown), shown.len < title.len ? "…" : ""));
    json_put(out, "user", json_get(item->row, "user"));
    json_put_flag(out, "pull_request", !item->reason->type && json_get(item->row, "pull_request"));
    if (item->merge)
        add_merge_state(out, item);
    json_close(out, '}');
}

static struct next answer(struct call *call)
{
    const struct inbox *inbox = STATE_OF(call, struct inbox);
    struct buf *out = reply_open(call);
    bool is_incomplete = false;
    json_open_at(out, "counts", '{');
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        json_put_size(out, reasons[i].name, inbox->counts[i]);
        is_incomplete |= inbox->found[i].stopped > 0;
    }
    json_close(out, '}');
    json_put_cstr(out, "incomplete", is_incomplete ? "Too many to read them all; narrow by owner or since." : NULL);
    json_open_at(out, "items", '[');
    size_t at = inbox->first;
    for (; at < inbox->end; at++) {
        size_t before = out->len;
        add_item(call, out, &inbox->items[at]);
        if (out->len > ITEMS_BYTES && at > inbox->first) {
            out->len = before;
            break;
        }
    }
    json_close(out, ']');
    if (at < inbox->count)
        reply_next(call, NULL, &(struct cursor){(uint64_t)inbox->items[at].id});
    return reply_close(call);
}

static struct next read_merge_state(struct call *call)
{
    struct item *item = STATE_OF(call, struct item);
    call_read_merge_state(call, item->pull.json, true, item->merge);
    return done();
}

static struct next read_pull(struct call *call)
{
    struct item *item = STATE_OF(call, struct item);
    call_fetch(call,
               &(struct request){ENDPOINT_PULL, VARS({"index", json_get_cstr(item->row, "number")}),
                                 .fields = ~fields_named(ENDPOINT_PULL, WORDS("body"))},
               &item->pull);
    return then(read_merge_state);
}

static void judge_item(struct call *worker, void *items, size_t index)
{
    struct item *item = (struct item *)items + index;
    if (item->reason != own_pull_request)
        return;
    item->merge = ARENA_NEW(worker->arena, struct merge_state);
    child_move_to(call_spawn(worker, read_pull, item, &item->outcome), json_get_str(item->row, "repository").data);
}

/* The count of items, if none has the id. */
static size_t place_of(const struct inbox *inbox, int64_t id)
{
    size_t place = 0;
    while (place < inbox->count && inbox->items[place].id != id)
        place++;
    return place;
}

/* The cursor is the id of the next item, since dealing with the earlier ones takes them out. If that one is gone too,
 * the list starts again, which leaves nothing out. */
static size_t place_of_cursor(const struct call *call, const struct inbox *inbox)
{
    size_t place = place_of(inbox, (int64_t)call->cursor.position);
    return place < inbox->count ? place : 0;
}

static struct next judge_pull_requests(struct call *call)
{
    struct inbox *inbox = STATE_OF(call, struct inbox);
    size_t most = 1, judged = 0;
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        most += inbox->found[i].json->count;
    inbox->items = ARENA_ARRAY(call->arena, struct item, most);
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        json_each (row, inbox->found[i].json) {
            if (place_of(inbox, json_get_int(row, "id")) == inbox->count) {
                inbox->items[inbox->count++] = (struct item){row, json_get_int(row, "id"), &reasons[i]};
                inbox->counts[i]++;
            }
        }
    }
    /* Each judgement costs several requests, so none is made for an item that cannot fit. */
    struct buf *trial = arena_buf(call->arena);
    inbox->first = place_of_cursor(call, inbox);
    for (inbox->end = inbox->first; inbox->end < inbox->count && trial->len < ITEMS_BYTES; inbox->end++) {
        if (inbox->items[inbox->end].reason == own_pull_request && ++judged > MAX_JUDGED)
            break;
        add_item(call, trial, &inbox->items[inbox->end]);
    }
    call_fan_out(call, inbox->end - inbox->first, JUDGED_AT_ONCE, judge_item, inbox->items + inbox->first);
    return then(answer);
}

static struct next search(struct call *call)
{
    struct inbox *inbox = STATE_OF(call, struct inbox);
    struct str moved_to = json_get_str(inbox->repository.json, "full_name");
    if (moved_to.len > 0) {
        inbox->filter.owner = arena_cstr(call->arena, str_cut(&moved_to, '/'));
        inbox->filter.repo = arena_cstr(call->arena, moved_to);
    }
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        struct listing listing = {{ENDPOINT_INBOX, VARS({reasons[i].filter, "true"}, {"type", reasons[i].type},
                                                        {"owner", inbox->filter.owner})},
                                  .max_pages = MAX_PAGES,
                                  .may_stop = true};
        listing.filter = (struct row_filter){inbox->filter.repo ? repository_filter_keeps : NULL, &inbox->filter};
        call_list(call, &listing, &inbox->found[i]);
    }
    return then(judge_pull_requests);
}

static struct next get_inbox(struct call *call)
{
    struct inbox *inbox = CALL_STATE(call, struct inbox);
    if (!policy_token(call))
        return call_fail(call, "get_inbox needs a token, and the connection has none.");
    /* The search has no filter by repository, and a misspelt or former name would give an empty inbox. */
    if (repository_filter_read(call, &inbox->filter) && inbox->filter.repo)
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &inbox->repository);
    return then(search);
}

static const struct tool tools[] = {
    {
        .name = "get_inbox",
        .summary = "What needs you, most urgent first: reviews asked of you, your pull requests with checks and "
                   "blockers, assigned issues, mentions.",
        .keywords = "attention todo needs waiting dashboard assigned work today",
        .scope = SCOPE_FORGE,
        .listed = true,
        .authored = true,
        .is_metadata = true,
        .optional = PARAMS(&param_only_owner, &param_only_repo, &param_since),
        .endpoint = ENDPOINT_INBOX,
        .start = get_inbox,
    },
};

const struct tool_group tools_inbox = TOOL_GROUP("people", tools);
