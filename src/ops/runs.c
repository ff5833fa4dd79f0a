#include "ops/runs.h"

#include "base/timestamp.h"
#include "engine/fan_out.h"
#include "forge/quirks.h"
#include "ops/run_detail.h"

/* Forges ignore some filters, so all are applied here too, over this many pages. */
enum { MAX_FILTERED_PAGES = 20, MAX_STARTED_JOB_PAGES = 60 };
/* How far a committer's clock may be ahead of the forge's. */
enum { CLOCK_SKEW_SECONDS = 3600 };

static const char too_many_runs[] = "The commit has too many runs to read them all.";
static const char hidden_by_transfer[] = "This server does not list the runs from before the repository's transfer.";

const struct param param_run_id = {"run_id", PARAM_INTEGER, "A run's id, not its number", .local = true};
const struct param param_job_id = {"job_id", PARAM_INTEGER};

struct run_reader {
    struct run_query query;
    struct runs *runs;
    const char *event; /* that of the query, unless the forge is left to filter by it */

    /* For all the runs of a commit. */
    int64_t existed_at, since, oldest_seen;
    bool is_past_commit;
    struct response commit, repository, any_job, first_run;
    struct run_ids ids; /* of the runs of the started jobs */
    struct run_detail *details;
};

static bool has(const struct json *row, const char *key, const char *wanted)
{
    return !wanted || str_is(json_get_str(row, key), wanted);
}

static bool matches(struct call *call, void *context, const struct json *run)
{
    (void)call;
    struct run_reader *reader = context;
    const struct run_query *query = &reader->query;
    if (timestamp_parse(json_get_str(run, "started_at"), &reader->oldest_seen))
        reader->is_past_commit = reader->oldest_seen < reader->since;
    return (has(run, "status", query->status) || has(run, "conclusion", query->status)) &&
           has(run, "event", reader->event) && has(run, "head_branch", query->branch) &&
           has(run, "head_sha", query->head_sha);
}

/* A failure is left in the rows. */
static void read_from(struct call *call, enum endpoint_id endpoint, int64_t max_pages)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    const struct run_query *query = &reader->query;
    /* Gitea filters by the workflow's trigger, but shows "pull_request_target" under the name of its webhook. */
    const struct endpoint *row = forge_endpoint(call->forge, endpoint);
    reader->event = row && endpoint_names(row, "event") ? NULL : query->event;
    bool filters = query->status || query->event || query->branch || query->head_sha;
    field_set filtered = fields_named(ENDPOINT_RUNS, WORDS("status", "conclusion", "event", "head_branch", "head_sha"));
    const char *branch_ref = query->branch ? arena_printf(call->arena, "refs/heads/%s", query->branch) : NULL;
    struct listing listing = {
        .request = {endpoint,
                    VARS({"status", query->status}, {"event", query->event}, {"branch", query->branch},
                         {"head_sha", query->head_sha}, {"branch_ref", branch_ref}),
                    .fields = endpoint == ENDPOINT_RUNS ? query->fields : 0, .optional = true},
        .skip = query->skip,
        .take = query->take,
        .filter = {filters ? matches : NULL, reader, filters ? filtered : 0},
        .max_pages = max_pages,
        .may_stop = true,
        .has_enough = &reader->is_past_commit,
    };
    call_list(call, &listing, &reader->runs->rows);
}

static bool is_refusal(const struct outcome *outcome)
{
    return !outcome->retryable &&
           (outcome->status == HTTP_STATUS_FORBIDDEN || outcome->status == HTTP_STATUS_UNAUTHORIZED);
}

/* A job can match a filter that its run does not, so only a list by commit, or the whole one, can be checked. */
static bool may_be_hidden(const struct call *call, const struct run_reader *reader)
{
    const struct rows *rows = &reader->runs->rows;
    const struct run_query *query = &reader->query;
    bool is_ruled_out =
        json_count(reader->first_run.json) > 0 || (reader->any_job.json && reader->any_job.json->count == 0);
    return !rows->outcome.error && rows->count == 0 && rows->total <= 0 && !is_ruled_out && !query->status &&
           !query->event && !query->branch && forge_has_quirk(call->forge, QUIRK_TRANSFER_HIDES_RUNS);
}

/* With no started job either, nothing was hidden. */
static bool was_truly_empty(struct runs *runs)
{
    if (runs->only_started_jobs != hidden_by_transfer || runs->rows.count > 0 || runs->rows.outcome.error)
        return false;
    runs->only_started_jobs = NULL;
    return true;
}

/* Whether the started jobs are to be read in place of the runs. */
static bool falls_back(struct call *call, const struct run_reader *reader)
{
    struct runs *runs = reader->runs;
    const struct outcome *outcome = &runs->rows.outcome;
    if (may_be_hidden(call, reader))
        runs->only_started_jobs = hidden_by_transfer;
    if ((is_refusal(outcome) || outcome->cause == CAUSE_UNSUPPORTED) &&
        forge_endpoint(call->forge, ENDPOINT_STARTED_JOBS))
        runs->only_started_jobs =
            outcome->status ? "This server lists runs only to the repository's owner." : outcome->error;
    return runs->only_started_jobs != NULL;
}

static struct next require_rows(struct call *call)
{
    struct runs *runs = STATE_OF(call, struct run_reader)->runs;
    return was_truly_empty(runs) || !runs->rows.outcome.error ? done() : call_fail_with(call, &runs->rows.outcome);
}

static struct next list_started_jobs(struct call *call)
{
    const struct run_reader *reader = STATE_OF(call, struct run_reader);
    if (falls_back(call, reader))
        read_from(call, ENDPOINT_STARTED_JOBS, MAX_FILTERED_PAGES);
    return then(require_rows);
}

static struct next list_runs(struct call *call)
{
    read_from(call, ENDPOINT_RUNS, MAX_FILTERED_PAGES);
    return then(list_started_jobs);
}

void call_read_runs(struct call *call, const struct run_query *query, struct runs *runs)
{
    *runs = (struct runs){0};
    call_spawn(call, list_runs, ARENA_MAKE(call->arena, struct run_reader, *query, runs), NULL);
}

/*  runs of the commit --refused, or hidden----> first page of started jobs --more, and the commit is older--> the rest
 *          |                                    and the commit's date  |                                         |
 *          +-----------------------------------------------------------+------------> say what is unread <-------+
 *
 * Started jobs cannot be asked for by commit. They come newest first, so they are read back to the commit's date. Where
 * they give their runs' ids, those runs are then read one by one, and take their place. */

static struct next take_runs_of_jobs(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    struct json *rows = json_new(call->arena, JSON_ARRAY);
    for (size_t i = 0; i < reader->ids.count; i++) {
        const struct outcome *outcome = &reader->details[i].outcome;
        if (outcome->retryable)
            return call_fail_with(call, outcome);
        if (outcome->error) {
            reader->runs->unread =
                arena_printf(call->arena, "A run of the commit could not be read. %s", outcome->error);
            return done();
        }
        json_append(rows, reader->details[i].row);
    }
    reader->runs->rows.json = rows;
    return done();
}

static void read_run_of_job(struct call *call, void *context, size_t index)
{
    struct run_reader *reader = context;
    call_read_run(call, reader->ids.items[index], RUN_OPTIONAL, &reader->details[index]);
}

static struct next read_runs_of_jobs(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    struct run_list jobs = runs_from_rows(call->arena, reader->runs->rows.json);
    run_each (job, &jobs)
        if (!job->is_replaced)
            run_ids_add(&reader->ids, job->id);
    if (reader->ids.overflowed) {
        reader->runs->unread = too_many_runs;
        return done();
    }
    reader->details = ARENA_ARRAY(call->arena, struct run_detail, reader->ids.count + 1);
    call_fan_out(call, reader->ids.count, FAN_OUT_WIDTH, read_run_of_job, reader);
    return then(take_runs_of_jobs);
}

static struct next note_unread(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    struct runs *runs = reader->runs;
    const struct outcome *outcome = &runs->rows.outcome;
    if (outcome->retryable)
        return call_fail_with(call, outcome);
    if (reader->repository.outcome.retryable)
        return call_fail_with(call, &reader->repository.outcome);
    runs->has_no_actions =
        json_get(reader->repository.json, "has_actions") && !json_get_bool(reader->repository.json, "has_actions");
    if (outcome->error) {
        runs->only_started_jobs = NULL;
        /* A server or repository without Actions has no runs to miss. */
        if (!runs->has_no_actions && outcome->status != HTTP_STATUS_NOT_FOUND && outcome->cause != CAUSE_UNSUPPORTED)
            runs->unread = arena_printf(call->arena, "The commit's runs could not be read. %s", outcome->error);
    } else if (reader->is_past_commit) {
        runs->searched_since = reader->since;
    } else if (runs->rows.stopped) {
        runs->unread =
            runs->only_started_jobs
                ? arena_printf(call->arena, "%s Too many jobs have started since the commit to look through them all.",
                               runs->only_started_jobs)
                : too_many_runs;
    }
    bool has_run_ids = runs->only_started_jobs && forge_has_quirk(call->forge, QUIRK_LINKS_HOLD_IDS);
    return has_run_ids ? then(read_runs_of_jobs) : done();
}

static struct next search_further(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    const struct rows *rows = &reader->runs->rows;
    if (was_truly_empty(reader->runs))
        return done();
    if (is_refusal(&rows->outcome))
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY, .optional = true}, &reader->repository);
    if (!rows->stopped)
        return then(note_unread);
    if (reader->commit.outcome.retryable)
        return call_fail_with(call, &reader->commit.outcome);
    int64_t committed;
    /* A commit that is dated in the future does not tell how far back its jobs may lie. */
    if (timestamp_parse(json_get_str(reader->commit.json, "date"), &committed) &&
        committed < timestamp_now() + CLOCK_SKEW_SECONDS)
        reader->since = (reader->existed_at ? MIN(committed, reader->existed_at) : committed) - CLOCK_SKEW_SECONDS;
    reader->is_past_commit = reader->oldest_seen && reader->oldest_seen < reader->since;
    if (!reader->is_past_commit)
        read_from(call, ENDPOINT_STARTED_JOBS, MAX_STARTED_JOB_PAGES);
    return then(note_unread);
}

static struct next search_started_jobs(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    if (!falls_back(call, reader))
        return then(note_unread);
    read_from(call, ENDPOINT_STARTED_JOBS, 1);
    call_fetch(call, &(struct request){ENDPOINT_COMMIT_TIME, VARS({"sha", reader->query.head_sha}), .optional = true},
               &reader->commit);
    return then(search_further);
}

/* A transfer has hidden nothing if the first run is listed, or no job ever started. Asking both now spares a commit
 * without runs another round trip. */
static void rule_out_transfer(struct call *call)
{
    struct run_reader *reader = STATE_OF(call, struct run_reader);
    struct request request = {ENDPOINT_STARTED_JOBS, VARS({"run_number", "1"}, {"status", NULL}, {"head_sha", NULL}),
                              .page = 1, .page_size = 1, .optional = true};
    call_fetch(call, &request, &reader->any_job);
    request.endpoint = ENDPOINT_RUNS;
    call_fetch(call, &request, &reader->first_run);
}

static struct next list_commit_runs(struct call *call)
{
    read_from(call, ENDPOINT_RUNS, MAX_FILTERED_PAGES);
    if (forge_knows_flavour(call->forge) && forge_has_quirk(call->forge, QUIRK_TRANSFER_HIDES_RUNS))
        rule_out_transfer(call);
    return then(search_started_jobs);
}

void call_read_commit_runs(struct call *call, const char *sha, int64_t existed_at, struct runs *runs)
{
    *runs = (struct runs){0};
    call_spawn(call, list_commit_runs,
               ARENA_MAKE(call->arena, struct run_reader, {.head_sha = sha}, runs, .existed_at = existed_at), NULL);
}
