#include "base/json_write.h"
#include "base/timestamp.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/refs.h"
#include "ops/rows.h"
#include "ops/trees.h"
#include "tools/catalog.h"

/* The list is in order of date only as far as the committers' clocks were right, so it is read a little further. */
enum { OLDER_COMMITS_TO_END = 5 };
enum { DAY_SECONDS = 24 * 60 * 60 };

struct history {
    const char *commit;
    struct rows rows;
    int64_t since, until;
    int64_t unshown; /* commits of the period that were read, less those of earlier pages */
    int older_in_a_row;
    bool has_ended;
};

static bool is_in_period(struct call *call, void *context, const struct json *row)
{
    (void)call;
    struct history *history = context;
    int64_t committed = row_seconds(row, "committed");
    history->older_in_a_row = committed < history->since ? history->older_in_a_row + 1 : 0;
    history->has_ended |= history->older_in_a_row >= OLDER_COMMITS_TO_END;
    bool is_in = committed >= history->since && committed <= history->until;
    history->unshown += is_in;
    return is_in;
}

static bool has_period(const struct call *call)
{
    return arg(call, "since") || arg(call, "until");
}

static struct next answer_history(struct call *call)
{
    struct history *history = STATE_OF(call, struct history);
    if (history->rows.outcome.error)
        return call_fail_with(call, &history->rows.outcome);
    history->rows.more &= !history->has_ended || history->unshown > history->rows.count;
    bool never_existed = arg_str(call, "path").len > 0 && !has_period(call) && history->rows.total == 0;
    json_put_cstr(reply_open(call), "note",
                  never_existed ? "No commit touches that path. It starts at the repository's root, and is no pattern."
                                : NULL);
    return reply_page(call, &history->rows);
}

/* The ref is resolved while the list is read, and if both fail, the resolution's error says more. */
static struct next read_history(struct call *call)
{
    struct history *history = STATE_OF(call, struct history);
    struct listing listing = rest_listing(call);
    listing.text_only = listing.request.optional = true;
    bool has_path = arg_str(call, "path").len > 0;
    listing.request.endpoint = has_path ? ENDPOINT_COMMITS_OF_PATH : ENDPOINT_COMMITS;
    /* With a path, only the forge's total shows where the list ends, and it is true only without dates. */
    if (has_period(call) && !has_path && forge_endpoint(call->forge, ENDPOINT_DATED_COMMITS)) {
        listing.request.endpoint = ENDPOINT_DATED_COMMITS;
    } else if (has_period(call)) {
        listing.filter = (struct row_filter){is_in_period, history, fields_named(ENDPOINT_COMMITS, WORDS("committed")),
                                             .is_cumulative = true};
        listing.has_enough = &history->has_ended;
        history->unshown = -listing.skip;
    }
    /* With a path, the forge would take the default branch by its bare name, which a tag can hide. */
    listing.request.vars = VARS({"sha", arg(call, "sha") ? arg_cstr(call, "sha") : "HEAD"});
    if (arg(call, "sha"))
        call_resolve_ref(call, arg_cstr(call, "sha"), &history->commit);
    call_list(call, &listing, &history->rows);
    return then(answer_history);
}

static struct next list_commits(struct call *call)
{
    struct history *history = CALL_STATE(call, struct history);
    *history = (struct history){.since = INT64_MIN, .until = INT64_MAX};
    if (arg(call, "since"))
        timestamp_parse(arg_str(call, "since"), &history->since);
    if (arg(call, "until"))
        timestamp_parse(arg_str(call, "until"), &history->until);
    if (history->until < history->since)
        return call_fail(call, "\"until\" is before \"since\".");
    if (has_period(call))
        call_learn_flavour(call);
    return then(read_history);
}

/* A day without a time is included whole. */
static const char *check_end_of_period(struct arena *arena, struct str *text)
{
    int64_t seconds;
    if (!timestamp_parse(*text, &seconds))
        return "a date or time such as 2026-01-31 or 2026-01-31T12:00:00Z";
    *text = str_of(timestamp_format(arena, seconds + (text->len == strlen("2026-01-31") ? DAY_SECONDS - 1 : 0)));
    return NULL;
}

static const struct param param_start = {"sha", .description = "Branch, tag or commit"};
static const struct param param_touching = {"path", .exact = true, .check = check_tree_path, .local = true};
static const struct param param_from = {"since", PARAM_TIME, .local = true};
static const struct param param_to = {"until", .check = check_end_of_period, .local = true};

static const struct tool tools[] = {
    {
        .name = "list_commits",
        .summary = "List the history of a branch or path, newest first.",
        .keywords = "history log recent changes touched",
        .listed = true,
        .optional = PARAMS(&param_start, &param_touching, &param_from, &param_to),
        .endpoint = ENDPOINT_COMMITS,
        .start = list_commits,
    },
};

const struct tool_group tools_commits = TOOL_GROUP("code", tools);
