/* get_issue_context: an issue with everything around it, read side by side and fitted to one budget. */
#include "base/json_write.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/params.h"
#include "ops/rows.h"
#include "tools/catalog.h"

enum { MAX_RELATED = 30, LEAST_COMMENT_BYTES = 400, CLOSING_BYTES = 400 };
/* Room for the engine to mark the author of a comment as an outsider. */
#define MARK_BYTES sizeof ",\"outsider\":true"

struct context {
    struct response issue;
    struct rows comments, events, depends_on, blocks;
    bool has_reached_cursor;
};

static bool is_link(const struct json *event)
{
    return json_get(event, "repository") != NULL;
}

static bool is_allowed(struct call *call, void *context, const struct json *event)
{
    (void)context;
    return !is_link(event) || forge_allows(call->forge, json_get_cstr(event, "repository"));
}

static size_t size_of(struct buf *scratch, const struct json *value)
{
    scratch->len = 0;
    json_add(scratch, value);
    return scratch->len + 1;
}

/* Links from other issues, pull requests and commits get the room first. Of each kind, the latest are kept. */
static void add_timeline(struct call *call, struct buf *out, const struct json *events, size_t room)
{
    struct buf *scratch = arena_buf(call->arena);
    size_t links = 0, changes = 0, omitted = 0;
    json_each (event, events)
        *(is_link(event) ? &links : &changes) += size_of(scratch, event);
    size_t link_room = MIN(links, room), change_room = room - link_room;
    json_open_at(out, "timeline", '[');
    json_each (event, events) {
        size_t *left = is_link(event) ? &links : &changes;
        if (*left <= (is_link(event) ? link_room : change_room))
            json_add(out, event);
        else
            omitted++;
        *left -= size_of(scratch, event);
    }
    json_close(out, ']');
    if (omitted > 0)
        json_put_size(out, "earlier_events_omitted", omitted);
}

static void add_related(struct buf *out, const char *key, const struct rows *related)
{
    if (related->count > 0)
        json_put(out, key, related->json);
}

static void add_issue(struct call *call, struct buf *out, const struct context *context, size_t budget)
{
    json_each (member, context->issue.json)
        if (!words_contain(WORDS("body", "comments"), member->key.data))
            json_put(out, member->key.data, member);
    if (row_put_body(out, context->issue.json, context->comments.count > 0 ? budget / 3 : budget * 2 / 3))
        json_put_cstr(out, "note", "get_issue gives the whole body.");
    add_related(out, "depends_on", &context->depends_on);
    add_related(out, "blocks", &context->blocks);
    if (context->depends_on.more || context->blocks.more || context->depends_on.withheld || context->blocks.withheld)
        json_put_cstr(out, "more_dependencies", "See list_issue_dependencies.");
    if (context->events.count > 0)
        add_timeline(call, out, context->events.json, budget / 4);
    json_put_cstr(out, "incomplete",
                  context->events.stopped ? "The timeline is too long, and its latest events are missing." : NULL);
}

/* Writes as many as fit, and returns the first that does not, or NULL. Only a comment that does not fit a reply of its
 * own is cut. */
static const struct json *add_comments(struct call *call, struct buf *out, const struct json *comments, size_t budget)
{
    size_t count = 0;
    json_open_at(out, "comments", '[');
    const struct json *comment = comments->first;
    for (; comment; comment = comment->next) {
        size_t start = out->len, reserved = CLOSING_BYTES + (count + 1) * MARK_BYTES;
        json_open(out, '{');
        row_put(out, comment, WORDS("id", "user", "created_at", "attachments"));
        size_t room = MAX(budget - MIN(budget, out->len + reserved), LEAST_COMMENT_BYTES);
        bool is_cut = row_put_body(out, comment, room);
        json_put_cstr(out, "note", is_cut ? "list_issue_comments gives the whole text." : NULL);
        json_close(out, '}');
        if ((is_cut || out->len + reserved > budget) && (count > 0 || call->cursor.position == 0)) {
            out->len = start;
            break;
        }
        count++;
    }
    json_close(out, ']');
    return comment;
}

/* The cursor is the id of the next comment, so that deleting those that were shown skips none. */
static bool is_from_cursor_on(struct call *call, void *state, const struct json *comment)
{
    struct context *context = state;
    return context->has_reached_cursor |= (uint64_t)json_get_int(comment, "id") == call->cursor.position;
}

static struct next answer(struct call *call)
{
    const struct context *context = STATE_OF(call, struct context);
    /* Where dependencies are switched off, their route gives 404. A missing issue has failed the call already. */
    const struct rows *lists[] = {&context->comments, &context->events, &context->depends_on, &context->blocks};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i]->outcome.error &&
            (lists[i]->outcome.status != HTTP_STATUS_NOT_FOUND || lists[i] != &context->depends_on))
            return call_fail_with(call, &lists[i]->outcome);
    if (call->cursor.position > 0 && context->comments.count == 0)
        return call_fail(call, "The comment at \"cursor\" has been deleted. Leave \"cursor\" out to start again.");
    size_t budget = call_budget(call, call->engine->config->max_diff_bytes);
    struct buf *out = reply_open(call);
    if (call->cursor.position == 0)
        add_issue(call, out, context, budget);
    else
        json_put(out, "number", arg(call, "index"));
    json_put_int(out, "comment_count", json_get_int(context->issue.json, "comments"));
    const struct json *next =
        context->comments.count > 0 ? add_comments(call, out, context->comments.json, budget) : NULL;
    if (!next && context->comments.more)
        next = json_parse(call->arena, context->comments.following, NULL);
    if (next)
        reply_next(call, NULL, &(struct cursor){(uint64_t)json_get_int(next, "id")});
    return reply_close(call);
}

/* The lists are optional so that a missing issue is reported as that: some of them answer for one with a bare 500. */
static struct next get_context(struct call *call)
{
    struct context *context = CALL_STATE(call, struct context);
    call_fetch(call, &(struct request){ENDPOINT_ISSUE_WITH_FILES}, &context->issue);
    struct listing comments = {{ENDPOINT_COMMENTS_WITH_FILES, .optional = true}, .is_page = true};
    comments.filter = (struct row_filter){call->cursor.position > 0 ? is_from_cursor_on : NULL, context,
                                          .is_cumulative = call->cursor.position > 0};
    comments.max_bytes = call_budget(call, call->engine->config->max_diff_bytes);
    call_list(call, &comments, &context->comments);
    if (call->cursor.position > 0)
        return then(answer);
    call_list(call,
              &(struct listing){
                  {ENDPOINT_TIMELINE, .optional = true}, .filter = {is_allowed}, .may_stop = true, .reads_ahead = true},
              &context->events);
    call_list(call, &(struct listing){{ENDPOINT_DEPENDENCIES, .optional = true}, .take = MAX_RELATED},
              &context->depends_on);
    call_list(call, &(struct listing){{ENDPOINT_BLOCKS, .optional = true}, .take = MAX_RELATED}, &context->blocks);
    return then(answer);
}

static const struct tool tools[] = {
    {
        .name = "get_issue_context",
        .summary = "Understand an issue in one call: body, comments, attachments, dependencies, linked pull requests "
                   "and history.",
        .keywords = "timeline events history thread conversation linked references everything full understand",
        .listed = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_max_bytes),
        .endpoint = ENDPOINT_ISSUE_WITH_FILES,
        .start = get_context,
    },
};

const struct tool_group tools_issue_context = TOOL_GROUP("issues", tools);
