#include "base/json_write.h"
#include "base/utf8.h"
#include "engine/reply.h"
#include "ops/refs.h"
#include "ops/windows.h"
#include "tools/catalog.h"
#include "tools/code/blame_walk.h"
#include "tools/code/commit_pulls.h"

/* A run takes at most about RUN_BYTES beside its subject and author. */
enum { MAX_TEXT_BYTES = 120, RUN_BYTES = 180, HEADER_BYTES = 3000, MAX_RUNS = DEFAULT_BUDGET / RUN_BYTES };

/* Lines in a row that one commit last changed. */
struct line_run {
    size_t from, to;
    const struct json *commit;
    const struct commit_pull *pull;
};

struct report {
    struct blame blame;
    struct line_run runs[MAX_RUNS];
    struct commit_pull pulls[MAX_RUNS];
    size_t run_count, pull_count;
};

static struct str short_text(const struct json *commit, const char *key)
{
    return utf8_head(json_get_str(commit, key), MAX_TEXT_BYTES);
}

static void add_run(struct buf *out, const struct blame *blame, const struct line_run *run)
{
    json_open(out, '{');
    json_put_int(out, "start_line", blame->start_line + (int64_t)run->from);
    json_put_int(out, "end_line", blame->start_line + (int64_t)run->to - 1);
    json_put(out, "commit", json_get(run->commit, "sha"));
    json_put_str(out, "author", short_text(run->commit, "author"));
    json_put(out, "date", json_get(run->commit, "date"));
    json_put_str(out, "subject", short_text(run->commit, "message"));
    if (run->pull && run->pull->number)
        json_put_int(out, "pull_request", run->pull->number);
    else if (run->pull && run->pull->is_unsure)
        json_put_cstr(out, "pull_request", "unknown");
    json_close(out, '}');
}

static struct next answer(struct call *call)
{
    const struct report *report = STATE_OF(call, struct report);
    const struct blame *blame = &report->blame;
    struct buf *out = reply_open(call);
    json_put_cstr(out, "path", blame->path);
    json_put_cstr(out, "commit", blame->commit);
    json_put_int(out, "total_lines", blame->total_lines);
    if (blame->stopped)
        json_put_cstr(out, "incomplete",
                      arena_printf(call->arena,
                                   "Stopped at commit %s, because %s. Runs without a commit were not traced further.",
                                   blame->last_commit, blame->stopped));
    json_open_at(out, "runs", '[');
    for (size_t i = 0; i < report->run_count; i++)
        add_run(out, blame, &report->runs[i]);
    json_close(out, ']');
    size_t shown = report->run_count > 0 ? report->runs[report->run_count - 1].to : 0;
    if (shown < blame->count || blame->has_more_lines) {
        struct json *changes = pin_argument(call, "ref", blame->commit);
        json_set(changes, param_start_line.name, json_new_int(call->arena, blame->start_line + (int64_t)shown));
        reply_next(call, changes, &(struct cursor){0});
    }
    return reply_close(call);
}

static const struct commit_pull *pull_of(struct report *report, const struct json *commit)
{
    struct commit_pull *pull = report->pulls;
    for (; pull < report->pulls + report->pull_count; pull++)
        if (str_is(json_get_str(commit, "sha"), pull->sha))
            return pull;
    report->pull_count++;
    pull->sha = json_get_str(commit, "sha").data;
    return pull;
}

static struct next gather_runs(struct call *call)
{
    struct report *report = STATE_OF(call, struct report);
    const struct blame *blame = &report->blame;
    for (size_t at = 0, bytes = HEADER_BYTES; at < blame->count && bytes < DEFAULT_BUDGET;) {
        const struct json *commit = blame->lines[at].commit;
        struct line_run *run = &report->runs[report->run_count++];
        *run = (struct line_run){at, at, commit, commit ? pull_of(report, commit) : NULL};
        while (at < blame->count && blame->lines[at].commit == commit)
            run->to = ++at;
        bytes += RUN_BYTES + short_text(commit, "author").len + short_text(commit, "message").len;
    }
    call_find_pulls(call, blame->commit, report->pulls, report->pull_count);
    return then(answer);
}

static struct next trace_lines(struct call *call)
{
    call_blame(call, &STATE_OF(call, struct report)->blame);
    return then(gather_runs);
}

static struct next get_blame(struct call *call)
{
    struct blame *blame = &CALL_STATE(call, struct report)->blame;
    struct line_range range = call_line_window(call)->range;
    *blame = (struct blame){.path = arg_cstr(call, "path"), MAX(range.start_line, 1), range.end_line};
    call_resolve_ref(call, arg_cstr(call, "ref"), &blame->commit);
    return then(trace_lines);
}

static const struct tool tools[] = {
    {
        .name = "get_blame",
        .summary = "Find who last changed a file's lines, in which commit and pull request, without a clone.",
        .keywords = "annotate line wrote author changed last introduced touched modified",
        .required = PARAMS(&param_file_path),
        .optional = PARAMS(&param_unprepared_ref, LINE_WINDOW_PARAMS),
        .endpoint = ENDPOINT_RAW_FILE,
        .start = get_blame,
    },
};

const struct tool_group tools_blame = TOOL_GROUP("code", tools);
