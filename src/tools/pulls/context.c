#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/ci_status.h"
#include "ops/notes.h"
#include "ops/rows.h"
#include "ops/windows.h"
#include "tools/catalog.h"

enum {
    LEAST_BUDGET = 4000,
    CONTINUATION_BYTES = 1100, /* for the calls in "more", and the members around the parts */
    LEAST_BODY = 120,
    BYTES_PER_FILE_READ = 200, /* of the budget, for each changed file that is asked for */
    MAX_FILES_READ = 1000,
    MAX_REVIEWERS = 50,
};
/* The diff's share is known only once all else has come, so its start is held until then. */
#define DIFF_HELD_BEYOND_BUDGET (256 * KIB)

struct context {
    struct ci_target target;
    size_t budget;
    struct ci_status ci;
    struct response pull, notes;
    struct rows files;
    struct buf *diff_start;
    struct response diff;
    struct diff_window *window;
    struct json *more;
};

/* A list that gets a share of the budget. */
struct part {
    const char *key, *continued_by;
    /* Writes one item, and says whether any of it was cut. */
    bool (*add)(struct buf *out, const struct json *item, size_t body_limit);
    const struct json *items; /* the most important first */
    bool reversed;            /* they are shown last to first */
    bool has_more;
    size_t size, room;
};

static struct context *context_of(const struct call *call)
{
    return STATE_OF(call, struct context);
}

static bool add_file(struct buf *out, const struct json *file, size_t body_limit)
{
    (void)body_limit;
    json_add(out, file);
    return false;
}

static bool add_remark(struct buf *out, const struct json *note, size_t body_limit)
{
    json_open(out, '{');
    row_put(out, note, WORDS("user", "created_at"));
    json_put(out, "review", json_get(note, "state"));
    bool cut = row_put_body(out, note, body_limit);
    json_close(out, '}');
    return cut;
}

static bool is_resolved(const struct json *thread)
{
    json_each (note, thread)
        if (json_get_bool(note, "resolved"))
            return true;
    return false;
}

static bool add_thread(struct buf *out, const struct json *thread, size_t body_limit)
{
    bool cut = false;
    json_open(out, '{');
    row_put(out, thread->first, WORDS("path", "line", "old_line", "outdated"));
    if (json_is(json_get(thread->first, "resolved"), JSON_STRING))
        json_put(out, "resolved", json_get(thread->first, "resolved"));
    else
        json_put_bool(out, "resolved", is_resolved(thread));
    json_open_at(out, "comments", '[');
    json_each (note, thread) {
        json_open(out, '{');
        json_put(out, "user", json_get(note, "user"));
        cut |= row_put_body(out, note, MAX(body_limit / thread->count, LEAST_BODY));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    return cut;
}

static bool is_kind(const struct json *note, const char *kind)
{
    return str_is(json_get_str(note, "kind"), kind);
}

/* Arrays of inline notes, the unresolved first. */
static struct json *threads_of(struct arena *arena, const struct json *notes)
{
    struct json *by_place = json_new(arena, JSON_OBJECT);
    json_each (note, notes) {
        if (!is_kind(note, "inline"))
            continue;
        const char *place = json_get(note, "thread")
                                ? json_get_str(note, "thread").data
                                : arena_printf(arena, "%s:%s:%s", json_get_str(note, "line").data,
                                               json_get_str(note, "old_line").data, json_get_str(note, "path").data);
        if (!json_get(by_place, place))
            json_set(by_place, place, json_new(arena, JSON_ARRAY));
        json_append(json_get(by_place, place), json_copy(arena, note));
    }
    struct json *threads = json_new(arena, JSON_ARRAY), *resolved = json_new(arena, JSON_ARRAY);
    for (struct json *thread = by_place->first, *after; thread; thread = after) {
        after = thread->next;
        json_append(is_resolved(thread) ? resolved : threads, thread);
    }
    rows_move(threads, resolved);
    return threads;
}

/* Comments and the text of reviews, newest first. */
static struct json *conversation_of(struct arena *arena, const struct json *notes)
{
    const struct json **said = ARENA_ARRAY(arena, const struct json *, json_count(notes) + 1);
    size_t count = 0;
    json_each (note, notes)
        if (!is_kind(note, "inline") && json_get_str(note, "body").len > 0)
            said[count++] = note;
    struct json *conversation = json_new(arena, JSON_ARRAY);
    while (count > 0)
        json_append(conversation, json_copy(arena, said[--count]));
    return conversation;
}

static void add_verdicts(struct arena *arena, struct buf *out, const struct json *notes, const char *head_sha)
{
    struct json *latest = json_new(arena, JSON_OBJECT);
    json_each (note, notes) {
        const char *user = json_get_str(note, "user").data;
        /* A later remark does not take back an approval or a request for changes. */
        if (is_kind(note, "review") && !(json_get(latest, user) && str_is(json_get_str(note, "state"), "COMMENT")))
            json_set(latest, user, json_copy(arena, note));
    }
    if (latest->count == 0)
        return;
    size_t shown = 0;
    json_open_at(out, "reviews", '[');
    json_each (review, latest) {
        if (shown++ >= MAX_REVIEWERS && !str_is(json_get_str(review, "state"), "REQUEST_CHANGES"))
            continue;
        if (json_get(review, "commit_id") && !str_is(json_get_str(review, "commit_id"), head_sha))
            json_set(review, "stale", json_new_bool(arena, true));
        json_open(out, '{');
        row_put(out, review, WORDS("user", "state", "stale", "dismissed"));
        json_close(out, '}');
    }
    json_close(out, ']');
    if (latest->count > MAX_REVIEWERS)
        json_put_size(out, "reviewers", latest->count);
}

/* Notes which call goes on with a part, from `cursor`. Where the forge does not serve that tool, it is this one with a
 * larger budget, and after the largest only the page is left. */
static void continue_with(struct call *call, const char *part, const char *tool, const struct cursor *cursor)
{
    struct context *context = context_of(call);
    struct json *next = json_new(call->arena, JSON_OBJECT), *arguments = next_arguments(call, cursor);
    bool is_served = forge_may_serve(call->forge, engine_tool(call->engine, str_of(tool))->endpoint);
    size_t larger = MIN(context->budget * 4, call->engine->config->max_diff_bytes);
    json_set(context->more, part, next);
    if (!is_served && larger <= context->budget) {
        row_set(call->arena, next, "url", json_get_cstr(context->ci.pull, "html_url"));
        return;
    }
    json_set(arguments, "index", json_new_int(call->arena, context->target.index));
    json_remove(arguments, param_max_bytes.name);
    if (!is_served)
        json_set(arguments, param_max_bytes.name, json_new_int(call->arena, (int64_t)larger));
    row_set(call->arena, next, "tool", is_served ? tool : call->tool->name);
    json_set(next, "arguments", arguments);
}

static void add_part(struct call *call, struct buf *out, const struct part *part)
{
    size_t count = json_count(part->items), shown = 0, used = 0;
    size_t body_limit = part->size <= part->room ? SIZE_MAX : MAX(part->room / 3, LEAST_BODY);
    struct str *written = ARENA_ARRAY(call->arena, struct str, count + 1);
    struct buf *scratch = arena_buf(call->arena);
    bool cut = part->has_more, review_cut = false, full = false;
    json_each (item, part->items) {
        scratch->len = 0;
        bool item_cut = part->add(scratch, item, body_limit);
        /* A conversation with gaps would mislead, so it ends at the first remark that does not fit. */
        full = (full && part->reversed) || used + scratch->len + 1 > part->room;
        cut |= item_cut || full;
        review_cut |= (item_cut || full) && is_kind(item, "review");
        if (full)
            continue;
        used += scratch->len + 1;
        written[shown++] = arena_str(call->arena, buf_str(scratch));
    }
    if (cut)
        continue_with(call, part->key, part->continued_by, &(struct cursor){0});
    if (review_cut)
        continue_with(call, "reviews", "list_pull_request_reviews", &(struct cursor){0});
    if (shown < count && part->add != add_file)
        json_put_size(out, arena_printf(call->arena, "%s_left_out", part->key), count - shown);
    if (shown == 0)
        return;
    json_open_at(out, part->key, '[');
    for (size_t i = 0; i < shown; i++)
        json_add_raw(out, written[part->reversed ? shown - 1 - i : i]);
    json_close(out, ']');
}

/* Each part gets what it needs or an equal share, and what one leaves goes to the others. */
static void share_out(struct part *parts, size_t count, size_t room)
{
    bool served[8] = {false};
    for (size_t left = count; left > 0; left--) {
        size_t smallest = count;
        for (size_t i = 0; i < count; i++)
            if (!served[i] && (smallest == count || parts[i].size < parts[smallest].size))
                smallest = i;
        served[smallest] = true;
        parts[smallest].room = MIN(parts[smallest].size, room / left);
        room -= parts[smallest].room;
    }
}

static size_t less(size_t whole, size_t part)
{
    return whole > part ? whole - part : 0;
}

static void add_parts(struct call *call, struct buf *out, const struct json *pull)
{
    const struct context *context = context_of(call);
    struct part parts[] = {
        {"body", "get_pull_request"},
        {"threads", "list_review_comments", add_thread, threads_of(call->arena, context->notes.json)},
        {"conversation", "list_issue_comments", add_remark, conversation_of(call->arena, context->notes.json), true},
        {"files", "get_pull_request_files", add_file, context->files.json, .has_more = context->files.more},
    };
    struct buf *scratch = arena_buf(call->arena);
    row_put_body(scratch, pull, SIZE_MAX);
    parts[0].size = scratch->len + 1;
    for (size_t i = 1; i < COUNT_OF(parts); i++) {
        json_each (item, parts[i].items) {
            scratch->len = 0;
            parts[i].add(scratch, item, SIZE_MAX);
            parts[i].size += scratch->len + 1;
        }
    }
    size_t room = less(context->budget, out->len + CONTINUATION_BYTES);
    share_out(parts, COUNT_OF(parts), room - MIN(context->diff_start->len, room / 2));
    if (row_put_body(out, pull, parts[0].room))
        continue_with(call, parts[0].key, parts[0].continued_by, &(struct cursor){0});
    for (size_t i = 1; i < COUNT_OF(parts); i++)
        add_part(call, out, &parts[i]);
}

static struct next add_diff(struct call *call)
{
    struct context *context = context_of(call);
    struct buf *out = &call->reply->head;
    json_put_cstr(out, "diff_error", context->diff.outcome.error);
    reply_body(call);
    if (!context->diff.outcome.error) {
        const struct diff_page *page = diff_window_finish(context->window);
        struct cursor rest = diff_cursor(&page->next, NULL);
        if (page->more)
            continue_with(call, "diff", "get_pull_request_diff", &rest);
        reply_add_text(call, page->text);
    }
    if (context->more->count > 0)
        json_put(out, "more", context->more);
    return reply_close(call);
}

static void fetch_diff(struct call *call, const struct sink *sink, void *into)
{
    struct context *context = context_of(call);
    call_fetch(call,
               &(struct request){ENDPOINT_PULL_DIFF, VARS({"index", var_int(call, context->target.index)}),
                                 .sink = sink, .context = into, .optional = true},
               &context->diff);
}

static bool wants_more_diff(const struct context *context)
{
    return context->diff_start->len < context->budget + DIFF_HELD_BEYOND_BUDGET;
}

static bool hold_diff(void *state, struct str bytes)
{
    struct context *context = state;
    buf_add(context->diff_start, bytes);
    return wants_more_diff(context);
}

static struct next fit_diff(struct call *call)
{
    struct context *context = context_of(call);
    struct buf *scratch = arena_buf(call->arena);
    json_add(scratch, context->more);
    size_t room = less(context->budget, call->reply->head.len + scratch->len + CONTINUATION_BYTES / 3);
    struct diff_choice choice = {MAX(room, LEAST_BODY), .no_statistics = true};
    context->window = diff_window_new(call->arena, &choice);
    if (diff_window_feed(context->window, buf_str(context->diff_start)) && !wants_more_diff(context)) {
        /* All that was held is generated files, which the window passes over. */
        context->window = diff_window_new(call->arena, &choice);
        fetch_diff(call, &diff_window_sink, context->window);
    }
    return then(add_diff);
}

static struct next write_header(struct call *call)
{
    struct context *context = context_of(call);
    struct json *pull = json_copy(call->arena, context->ci.pull);
    const struct verdict *verdict = &context->ci.verdict;
    struct buf *out = reply_open(call);
    row_set(call->arena, pull, "state", pull_state(pull));
    row_compact_body(call->arena, pull);
    pull_row_set_head(call->arena, pull, context->ci.sha);
    row_put(out, pull, WORDS("number", "title", "state", "draft", "user", "head", "head_sha", "base"));
    if (!str_is_nocase(json_get_str(pull, "head_repo"), call_repository(call)))
        json_put(out, "head_repo", json_get(pull, "head_repo"));
    json_put_flag(out, "from_fork", json_get_bool(pull, "from_fork"));
    if (str_is(json_get_str(pull, "state"), "open"))
        json_put(out, "mergeable", json_get(pull, "mergeable"));
    row_put(out, pull, WORDS("labels", "requested_reviewers", "changed_files", "additions", "deletions", "html_url"));
    json_open_at(out, "checks", '{');
    verdict_add(out, verdict, verdict_is_final(verdict));
    json_close(out, '}');
    add_verdicts(call->arena, out, context->notes.json, context->ci.sha);
    json_put_cstr(out, "discussion_error", context->notes.outcome.error);
    json_put_cstr(out, "files_error", context->files.outcome.error);
    json_put_cstr(out, "compact", "Bodies omit HTML comments and collapsed blocks: do not write them back.");
    add_parts(call, out, pull);
    return then(fit_diff);
}

static struct next read_checks_and_diff(struct call *call)
{
    static const struct sink holding = {.on_data = hold_diff};
    struct context *context = context_of(call);
    call_judge_pull(call, context->pull.json, &context->ci);
    fetch_diff(call, &holding, context);
    return done();
}

/* A merge is pinned to the head that the reply names, so that must not be newer than the diff. */
static struct next read_head_first(struct call *call)
{
    struct context *context = context_of(call);
    call_read_pull(call, context->target.index, &context->pull);
    return then(read_checks_and_diff);
}

static struct next read_everything(struct call *call)
{
    struct context *context = context_of(call);
    call_spawn(call, read_head_first, context, NULL);
    call_read_notes(call, context->target.index, true, &context->notes);
    call_list(call,
              &(struct listing){
                  {ENDPOINT_PULL_FILES, VARS({"index", var_int(call, context->target.index)}), .optional = true},
                  .take = (int64_t)MIN(context->budget / BYTES_PER_FILE_READ, MAX_FILES_READ)},
              &context->files);
    return then(write_header);
}

static struct next start(struct call *call)
{
    struct context *context = CALL_STATE(call, struct context);
    size_t asked = call_budget(call, call->engine->config->max_diff_bytes);
    context->budget = MAX(asked, LEAST_BUDGET);
    context->diff_start = arena_buf(call->arena);
    context->more = json_new(call->arena, JSON_OBJECT);
    call_choose_ci_target(call, DEFAULT_PULL, &context->target);
    return then(read_everything);
}

static const struct tool tools[] = {
    {
        .name = "get_pull_request_context",
        .summary = "Everything needed to review a pull request or answer its reviewers: description, checks, verdicts, "
                   "threads, conversation, files and diff.",
        .listed = true,
        .optional = PARAMS(&param_pull_index, &param_max_bytes),
        .endpoint = ENDPOINT_PULL,
        .start = start,
    },
};

const struct tool_group tools_pull_context = TOOL_GROUP("pulls", tools);
