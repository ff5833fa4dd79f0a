/*  choose the pull request --+--> its row and head --> its checks, what its merge needs, and the start of its diff
 *                            +--> its notes                                                       |
 *                            +--> its files                                                       v
 *                                       fit the diff <-- share out the budget <-- place the threads */
#include "tools/pulls/context.h"
#include "base/json_write.h"
#include "engine/flavour.h"
#include "engine/guards/history.h"
#include "engine/guards/outsiders.h"
#include "engine/reply.h"
#include "ops/pull_diff.h"
#include "ops/rows.h"
#include "ops/windows.h"
#include "tools/catalog.h"

enum {
    LEAST_BUDGET = 4000,
    BYTES_PER_FILE_READ = 200, /* of the budget, for each changed file that is asked for */
    MAX_FILES_READ = 1000,
};
/* The diff's share is known only once all else has come, so its start is held until then. */
#define DIFF_HELD_BEYOND_BUDGET (256 * KIB)

static struct next add_diff(struct call *call)
{
    struct context *context = STATE_OF(call, struct context);
    struct buf *out = &call->reply->head;
    json_put_cstr(out, "diff_error", context->diff.error);
    if (arg_bool(call, "diff"))
        reply_body(call);
    if (arg_bool(call, "diff") && !context->diff.error) {
        const struct diff_page *page = diff_window_finish(context->window);
        struct cursor rest = diff_cursor(&page->next, NULL);
        if (page->more)
            context_continue(call, "diff", "get_pull_request_diff", &rest);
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
    struct context *context = STATE_OF(call, struct context);
    struct buf *scratch = arena_buf(call->arena);
    json_add(scratch, context->more);
    size_t room = context_room(context, call->reply->head.len + scratch->len + CONTINUATION_BYTES / 3);
    struct diff_choice choice = {MAX(room, LEAST_BODY), .no_statistics = true};
    context->window = diff_window_new(call->arena, &choice);
    if (diff_window_feed(context->window, buf_str(context->diff_start)) && !wants_more_diff(context)) {
        /* All that was held is generated files, which the window passes over. */
        context->window = diff_window_new(call->arena, &choice);
        call_read_pull_diff(call_optional(call, &context->diff), context->target.index, &diff_window_sink,
                            context->window);
    }
    return then(add_diff);
}

static struct next write_header(struct call *call)
{
    struct context *context = STATE_OF(call, struct context);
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
    context_add_reviews(call, out);
    json_put_cstr(out, "discussion_error", context->notes.outcome.error);
    json_put_cstr(out, "files_error", context->files.outcome.error);
    json_put_cstr(out, "compact", "Bodies omit HTML comments and collapsed blocks: do not write them back.");
    context_add_lists(call, out, pull);
    return then(fit_diff);
}

static void read_files(struct call *call, struct context *context)
{
    call_list(call,
              &(struct listing){
                  {ENDPOINT_PULL_FILES, VARS({"index", var_int(call, context->target.index)}), .optional = true},
                  .take = (int64_t)MIN(context->budget / BYTES_PER_FILE_READ, MAX_FILES_READ)},
              &context->files);
}

static struct next place_threads(struct call *call)
{
    struct context *context = STATE_OF(call, struct context);
    if (context->pull.diff_lag)
        context->files = (struct rows){.outcome.error = context->pull.diff_lag};
    else if (context->pull.has_waited)
        read_files(call, context);
    call_place_threads(call, context->pull.row, &context->notes);
    return then(write_header);
}

static struct next read_checks_and_diff(struct call *call)
{
    static const struct sink holding = {.on_data = hold_diff};
    struct context *context = STATE_OF(call, struct context);
    call_read_merge_facts(call, context->pull.row, true, &context->merge);
    if (arg_bool(call, "diff") && context->pull.diff_lag)
        context->diff.error = context->pull.diff_lag;
    else if (arg_bool(call, "diff"))
        call_read_pull_diff(call_optional(call, &context->diff), context->target.index, &holding, context);
    return done();
}

/* A merge is pinned to the head that the reply names, so that must not be newer than the diff. */
static struct next read_head_first(struct call *call)
{
    struct context *context = STATE_OF(call, struct context);
    call_read_settled_pull(call, context->target.index, &context->pull);
    call_learn_flavour(call); /* for the checks, which are read next */
    return then(read_checks_and_diff);
}

/* Outsiders are marked once the reply is written. Until a repository has shown other authors than its owner, the engine
 * would list its writers only then, in round trips of their own. A review nearly always has other authors. */
static void expect_other_authors(struct call *call)
{
    struct visit *visit = history_visit(call, call->forge->connection->name, call_repository(call));
    if (visit->has_other_authors)
        return;
    visit->has_other_authors = true;
    call_prefetch_writers(call);
}

static struct next read_everything(struct call *call)
{
    struct context *context = STATE_OF(call, struct context);
    expect_other_authors(call);
    call_spawn(call, read_head_first, context, NULL);
    call_read_notes(call, context->target.index, true, &context->notes);
    read_files(call, context);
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
