#include "forge/checks.h"
#include "forge/dialect.h"

/* ".github/workflows/ci.yml@main" */
static struct str convert_workflow(struct str path, struct buf *scratch)
{
    (void)scratch;
    str_take_prefix(&path, ".github/workflows/");
    return str_cut(&path, '@');
}

static const struct view view_status = VIEW({"id"}, {"context", .as = "name"}, {"state"}, {"description"},
                                            {"target_url", .as = "html_url"}, {"updated_at", .as = "completed_at"});
static const struct view view_check_run =
    VIEW({"id"}, {"name"}, {"status"}, {"conclusion"}, {"output.title", .as = "description"}, {"completed_at"},
         {"html_url"}, {"check_suite.id", .as = "suite"}, {"app.slug"});
static const struct view view_run = VIEW(
    {"id"}, {"run_number"}, {"display_title"}, {"path", .as = "workflow", .convert = convert_workflow}, {"event"},
    {"status"}, {"conclusion"}, {"head_branch"}, {"head_sha"}, {"actor.login"}, {"run_started_at", .as = "started_at"},
    {"updated_at", .as = "completed_at"}, {"html_url"}, {"check_suite_id", .as = "suite"});
static const struct view view_job = VIEW({"id"}, {"run_id"}, {"name"}, {"status"}, {"conclusion"}, {"head_sha"},
                                         {"started_at"}, {"completed_at"}, {"html_url"});

static void adapt_state(struct arena *arena, struct json *row, struct json *out)
{
    static const char *const states[][2] = {{"requested", "queued"}, {"pending", "queued"}, {0}};
    state_set(arena, row, word_translated(states, state_word(row)));
    json_append(out, row);
}

static void adapt_status(struct arena *arena, struct json *row, struct json *out)
{
    row_set(arena, row, "key", arena_printf(arena, "status %s", json_get_str(row, "name").data));
    row_set(arena, row, "status", json_get_cstr(row, "state"));
    adapt_state(arena, row, out);
}

static void adapt_check_run(struct arena *arena, struct json *row, struct json *out)
{
    static const char marker[] = "/actions/runs/";
    /* Jobs of different workflows often share a name. */
    row_set(arena, row, "key",
            arena_printf(arena, "%s %s", json_get_str(row, "name").data, json_get_str(row, "suite").data));
    /* A workflow can also post check runs that are no jobs; those link elsewhere. */
    struct str link = str_skip(str_of(strstr(json_get_str(row, "html_url").data, marker)), strlen(marker));
    int64_t run_id, job_id;
    if (str_is(json_get_str(row, "app"), "github-actions") && str_to_int(str_cut(&link, '/'), &run_id) &&
        str_starts(str_cut(&link, '/'), "job") && str_to_int(link, &job_id)) {
        json_set(row, "run_id", json_new_int(arena, run_id));
        json_set(row, "job_id", json_new_int(arena, job_id));
    }
    adapt_state(arena, row, out);
}

static void adapt_run(struct arena *arena, struct json *row, struct json *out)
{
    run_set_key(arena, row);
    adapt_state(arena, row, out);
}

static bool same_suite(const struct json *a, const struct json *b)
{
    return json_get(a, "suite") && json_get_int(a, "suite") == json_get_int(b, "suite");
}

static bool is_among(const struct verdict *verdict, const struct json *row)
{
    for (size_t i = 0; i < verdict->count; i++)
        if (verdict->checks[i] == row)
            return true;
    return false;
}

/* Names a check after its run, so that a later run of the workflow replaces it. False if it no longer counts. */
static bool join_run(struct arena *arena, struct json *check, const struct json *run, const struct verdict *newest)
{
    enum bucket bucket = state_bucket(check);
    const char *name = json_get_str(check, "name").data, *ended = json_get_cstr(check, "completed_at");
    bool awaits_rerun =
        state_bucket(run) == BUCKET_PENDING && ended && strcmp(ended, json_get_str(run, "started_at").data) < 0;
    if ((bucket == BUCKET_CANCEL && !is_among(newest, run)) ||
        (awaits_rerun && (bucket == BUCKET_FAIL || bucket == BUCKET_CANCEL)))
        return false;
    /* Being skipped later does not undo a failure. */
    row_set(arena, check, "key",
            arena_printf(arena, "%s / %s%s", json_get_cstr(run, "key"), name, bucket == BUCKET_SKIPPING ? "\n" : ""));
    row_set(
        arena, check, "name",
        arena_printf(arena, "%s / %s (%s)", json_get_str(run, "workflow").data, name, json_get_str(run, "event").data));
    return true;
}

/* A job has no check run until the jobs that it needs are done, and a run that cannot start has none at all. */
struct json *github_join_runs(struct arena *arena, struct json *checks, const struct json *runs)
{
    struct verdict newest = verdict_on(arena, runs);
    struct json *joined = json_new(arena, JSON_ARRAY);
    for (struct json *check = checks->first, *after; check; check = after) {
        after = check->next;
        const struct json *run = runs->first;
        while (run && !same_suite(run, check))
            run = run->next;
        if (!run || join_run(arena, check, run, &newest))
            json_append(joined, check);
    }
    struct verdict all = verdict_on(arena, joined);
    for (size_t i = 0; i < newest.count; i++) {
        size_t in[BUCKET_COUNT] = {0};
        for (size_t k = 0; k < all.count; k++)
            in[state_bucket(all.checks[k])] += same_suite(all.checks[k], newest.checks[i]);
        if (run_needs_own_check(newest.checks[i], in))
            json_append(joined, check_for_run(arena, newest.checks[i]));
    }
    return joined;
}

const struct endpoint github_ci[] = {
    {ENDPOINT_CHECK_RUNS, HTTP_GET, "~/commits/{sha}/check-runs?filter=latest", &view_check_run, LIST("check_runs"),
     .adapt = adapt_check_run},
    {ENDPOINT_STATUS_CHECKS, HTTP_GET, "~/commits/{sha}/status", &view_status, LIST("statuses", .ignore_total = true),
     .adapt = adapt_status},
    {ENDPOINT_RUNS, HTTP_GET, "~/actions/runs?head_sha={head_sha}&exclude_pull_requests=true", &view_run,
     LIST("workflow_runs"), .adapt = adapt_run},
    {ENDPOINT_RUN, HTTP_GET, "~/actions/runs/{run_id}", &view_run, .adapt = adapt_run},
    {ENDPOINT_RUN_JOBS, HTTP_GET, "~/actions/runs/{run_id}/jobs?filter=latest", &view_job, LIST("jobs"),
     .adapt = adapt_state},
    {ENDPOINT_JOB, HTTP_GET, "~/actions/jobs/{job_id}", &view_job, .adapt = adapt_state},
    {ENDPOINT_JOB_LOG, HTTP_GET, "~/actions/jobs/{job_id}/logs"},
    {0},
};
