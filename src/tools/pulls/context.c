/*  choose the pull request --+--> its row and head --> its checks, what its merge needs, and the start of its diff
 *                            +--> its notes                                                       |
 *                            +--> its files                                                       v
 *                                       fit the diff <-- share out the budget <-- place the threads */
#include <stdlib.h>

#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/merge_state.h"
#include "ops/notes.h"
#include "ops/pull_diff.h"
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
    MAX_MISSES = 20, /* items that do not fit, after which no smaller one is sought */
};
/* The diff's share is known only once all else has come, so its start is held until then. */
#define DIFF_HELD_BEYOND_BUDGET (256 * KIB)

struct context {
    struct ci_target target;
    size_t budget;
    struct settled_pull pull;
    struct merge_state merge;
    struct notes notes;
    struct rows files;
    struct buf *diff_start;
    struct outcome diff;
    struct diff_window *window;
    struct json *more;
};

/* A list that gets a share of the budget. */
struct part {
    const char *key, *continued_by;
    /* Writes one item, and says whether any of it was cut. */
    bool (*add)(struct buf *out, const void *item, size_t body_limit);
    const void **items; /* the most important first */
    size_t count;
    bool reversed; /* they are shown last to first */
    bool has_more;
    size_t size, room;
};

static struct context *context_of(const struct call *call)
{
    return STATE_OF(call, struct context);
}

static bool add_file(struct buf *out, const void *file, size_t body_limit)
{
    (void)body_limit;
    json_add(out, file);
    return false;
}

static bool add_remark(struct buf *out, const void *item, size_t body_limit)
{
    const struct note *note = item;
    json_open(out, '{');
    json_put_str(out, "user", note->user);
    json_put_str(out, "created_at", note->created_at);
    json_put_str(out, "review", note->state);
    bool cut = row_put_body(out, note->row, body_limit);
    json_close(out, '}');
    return cut;
}

static bool add_thread(struct buf *out, const void *item, size_t body_limit)
{
    const struct thread *thread = item;
    bool cut = false;
    json_open(out, '{');
    json_put_int(out, "id", thread->first->id);
    placement_add(out, thread->first->placement);
    placement_add_code(out, thread->first->placement);
    thread_add_resolved(out, thread);
    json_open_at(out, "comments", '[');
    for (const struct note *note = thread->first; note; note = note->next_in_thread) {
        json_open(out, '{');
        json_put_str(out, "user", note->user);
        cut |= row_put_body(out, note->row, MAX(body_limit / thread->count, LEAST_BODY));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    return cut;
}

/* The unresolved first. */
static struct part threads_of(struct arena *arena, const struct notes *notes)
{
    struct part part = {"threads", "list_review_comments", add_thread,
                        ARENA_ARRAY(arena, const void *, notes->count + 1)};
    for (int resolved = 0; resolved <= 1; resolved++) {
        for (size_t i = 0; i < notes->count; i++) {
            const struct thread *thread = notes->all[i]->thread;
            if (thread && thread->first == notes->all[i] && (thread->resolution == THREAD_RESOLVED) == resolved)
                part.items[part.count++] = thread;
        }
    }
    return part;
}

/* Comments and the text of reviews, newest first. */
static struct part conversation_of(struct arena *arena, const struct notes *notes)
{
    struct part part = {"conversation", "list_issue_comments", add_remark,
                        ARENA_ARRAY(arena, const void *, notes->count + 1), .reversed = true};
    for (size_t i = notes->count; i-- > 0;)
        if (!notes->all[i]->placement && notes->all[i]->body.len > 0)
            part.items[part.count++] = notes->all[i];
    return part;
}

static struct part files_of(struct arena *arena, const struct rows *files)
{
    struct part part = {"files", "get_pull_request_files", add_file,
                        ARENA_ARRAY(arena, const void *, json_count(files->json) + 1), .has_more = files->more};
    json_each (file, files->json)
        part.items[part.count++] = file;
    return part;
}

struct reviewer {
    const struct note *review;
    size_t position; /* of the user's first review */
};

static int by_position(const void *left, const void *right)
{
    const struct reviewer *a = left, *b = right;
    return (a->position > b->position) - (a->position < b->position);
}

static int by_user(const void *left, const void *right)
{
    const struct reviewer *a = left, *b = right;
    int order = strcmp(a->review->user.data, b->review->user.data);
    return order ? order : by_position(a, b);
}

static void add_verdicts(struct arena *arena, struct buf *out, const struct notes *notes, const char *head_sha)
{
    struct reviewer *verdicts = ARENA_ARRAY(arena, struct reviewer, notes->count + 1);
    size_t count = 0, users = 0;
    for (size_t i = 0; i < notes->count; i++)
        if (notes->all[i]->kind == NOTE_REVIEW)
            verdicts[count++] = (struct reviewer){notes->all[i], i};
    if (count == 0)
        return;
    qsort(verdicts, count, sizeof *verdicts, by_user);
    for (size_t i = 0; i < count; i++) {
        if (users == 0 || !str_equal(verdicts[users - 1].review->user, verdicts[i].review->user))
            verdicts[users++] = verdicts[i];
        /* A later remark does not take back an approval or a request for changes. */
        else if (!str_is(verdicts[i].review->state, "COMMENT"))
            verdicts[users - 1].review = verdicts[i].review;
    }
    qsort(verdicts, users, sizeof *verdicts, by_position);
    json_open_at(out, "reviews", '[');
    for (size_t i = 0; i < users; i++) {
        const struct note *review = verdicts[i].review;
        if (i >= MAX_REVIEWERS && !str_is(review->state, "REQUEST_CHANGES"))
            continue;
        /* Gitea and Forgejo know when a push left the diff as it was. Elsewhere every push counts. */
        const char *commit = notes->reviews.json ? NULL : json_get_cstr(review->row, "commit_id");
        json_open(out, '{');
        row_put(out, review->row, WORDS("user", "state"));
        json_put_flag(out, "stale",
                      json_get_bool(review->row, "stale") || (commit && !str_is(str_of(head_sha), commit)));
        json_put_flag(out, "dismissed", json_get_bool(review->row, "dismissed"));
        json_close(out, '}');
    }
    json_close(out, ']');
    if (users > MAX_REVIEWERS)
        json_put_size(out, "reviewers", users);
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
        row_set(call->arena, next, "url", json_get_cstr(context->pull.row, "html_url"));
        return;
    }
    json_set(arguments, "index", json_new_int(call->arena, context->target.index));
    json_remove(arguments, param_max_bytes.name);
    if (is_served)
        json_remove(arguments, "diff");
    if (!is_served)
        json_set(arguments, param_max_bytes.name, json_new_int(call->arena, (int64_t)larger));
    row_set(call->arena, next, "tool", is_served ? tool : call->tool->name);
    json_set(next, "arguments", arguments);
}

static void add_part(struct call *call, struct buf *out, const struct part *part)
{
    size_t count = part->count, shown = 0, used = 0;
    size_t body_limit = part->size <= part->room ? SIZE_MAX : MAX(part->room / 3, LEAST_BODY);
    struct str *written = ARENA_ARRAY(call->arena, struct str, count + 1);
    struct buf *scratch = arena_buf(call->arena);
    bool cut = part->has_more, review_cut = false, full = false;
    for (size_t i = 0, misses = 0; i < count; i++) {
        const void *item = part->items[i];
        scratch->len = 0;
        bool item_cut = misses < MAX_MISSES && part->add(scratch, item, body_limit);
        /* A conversation with gaps would mislead, so it ends at the first remark that does not fit. */
        full = (full && part->reversed) || misses >= MAX_MISSES || used + scratch->len + 1 > part->room;
        misses += full;
        cut |= item_cut || full;
        review_cut |= (item_cut || full) && part->add == add_remark && ((const struct note *)item)->kind == NOTE_REVIEW;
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
        threads_of(call->arena, &context->notes),
        conversation_of(call->arena, &context->notes),
        files_of(call->arena, &context->files),
    };
    struct buf *scratch = arena_buf(call->arena);
    row_put_body(scratch, pull, SIZE_MAX);
    parts[0].size = scratch->len + 1;
    for (size_t i = 1; i < COUNT_OF(parts); i++) {
        for (size_t n = 0; n < parts[i].count && parts[i].size <= context->budget; n++) {
            scratch->len = 0;
            parts[i].add(scratch, parts[i].items[n], SIZE_MAX);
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
    json_put_cstr(out, "diff_error", context->diff.error);
    if (arg_bool(call, "diff"))
        reply_body(call);
    if (arg_bool(call, "diff") && !context->diff.error) {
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
        call_read_pull_diff(call, context->target.index, &diff_window_sink, context->window, &context->diff);
    }
    return then(add_diff);
}

static struct next write_header(struct call *call)
{
    struct context *context = context_of(call);
    struct json *pull = json_copy(call->arena, context->pull.row);
    const struct verdict *verdict = &context->merge.ci.verdict;
    struct rows *reviews = &context->notes.reviews;
    struct buf *out = reply_open(call);
    if (!reviews->json && forge_endpoint(call->forge, ENDPOINT_REVIEWS))
        reviews->outcome = context->notes.outcome;
    merge_state_judge(call->arena, &context->merge, reviews);
    pull_apply_reviews(call->arena, pull, reviews);
    row_set(call->arena, pull, "state", pull_state(pull));
    pull_show_agit(call->arena, pull);
    row_compact_body(call->arena, pull);
    json_put_cstr(out, "repo", context->target.repository);
    row_put(out, pull, WORDS("number", "title", "state", "draft", "user", "head", "agit", "head_sha", "base"));
    const char *base_repository =
        json_get(pull, "base_repo") ? json_get_cstr(pull, "base_repo") : call_repository(call);
    if (!str_is_nocase(json_get_str(pull, "head_repo"), base_repository))
        json_put(out, "head_repo", json_get(pull, "head_repo"));
    json_put_flag(out, "from_fork", json_get_bool(pull, "from_fork"));
    if (str_is(json_get_str(pull, "state"), "open"))
        json_put(out, "mergeable", json_get(pull, "mergeable"));
    merge_state_add(out, &context->merge);
    row_put(out, pull,
            WORDS("labels", "requested_reviewers", "requested_reviewers_teams", "changed_files", "additions",
                  "deletions", "html_url"));
    json_open_at(out, "checks", '{');
    verdict_add(out, verdict, verdict_is_final(verdict));
    json_close(out, '}');
    add_verdicts(call->arena, out, &context->notes, json_get_cstr(pull, "head_sha"));
    json_put_cstr(out, "discussion_error", context->notes.outcome.error);
    json_put_cstr(out, "files_error", context->files.outcome.error);
    json_put_cstr(out, "compact", "Bodies omit HTML comments and collapsed blocks: do not write them back.");
    add_parts(call, out, pull);
    return then(fit_diff);
}

static struct next place_threads(struct call *call)
{
    struct context *context = context_of(call);
    call_place_threads(call, context->pull.row, &context->notes);
    return then(write_header);
}

static struct next read_checks_and_diff(struct call *call)
{
    static const struct sink holding = {.on_data = hold_diff};
    struct context *context = context_of(call);
    call_read_merge_facts(call, context->pull.row, true, &context->merge);
    if (arg_bool(call, "diff") && context->pull.diff_lags)
        context->diff.error =
            "The forge is still taking in the last push, and has no diff of this head yet. Ask again.";
    else if (arg_bool(call, "diff"))
        call_read_pull_diff(call, context->target.index, &holding, context, &context->diff);
    return done();
}

/* A merge is pinned to the head that the reply names, so that must not be newer than the diff. */
static struct next read_head_first(struct call *call)
{
    struct context *context = context_of(call);
    call_read_settled_pull(call, context->target.index, &context->pull);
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
    return then(place_threads);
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

static const struct param param_diff = {"diff", PARAM_BOOLEAN, "false leaves it out", .fallback = "true",
                                        .local = true};

static const struct tool tools[] = {
    {
        .name = "get_pull_request_context",
        .summary = "Everything needed to review a pull request or answer its reviewers: description, checks, merge "
                   "blockers, verdicts, threads, conversation, files and diff.",
        .keywords = "review overview everything threads",
        .listed = true,
        .optional = PARAMS(&param_pull_index, &param_diff, &param_max_bytes),
        .endpoint = ENDPOINT_PULL,
        .start = start,
    },
};

const struct tool_group tools_pull_context = TOOL_GROUP("pulls", tools);
