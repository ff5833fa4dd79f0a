/* Jobs of one run and name share one status, so one that has passed can hide another that failed or is still queued.
 * Where only started jobs are listed, the failed one looks like an earlier attempt, and the queued one is not shown.
 * The history of the commit's statuses shows both, since each status links to its job's place in the run, and a job
 * keeps its place when it is run again. */
#include <inttypes.h>

#include "base/suggest.h"
#include "base/timestamp.h"
#include "forge/handles.h"
#include "forge/quirks.h"
#include "ops/ci_evidence.h"

enum { MAX_HISTORY_PAGES = 40 };

struct history_reader {
    struct evidence *evidence;
    struct rows statuses; /* newest first */
};

static bool went_wrong(struct state state)
{
    return state.bucket == BUCKET_FAIL || state.bucket == BUCKET_CANCEL;
}

static bool has_run_and_name_of(const struct check *check, const struct check *other)
{
    return check->link_run == other->link_run && strcmp(check->name, other->name) == 0;
}

/* Whether the status that counts under its name is from the same run, and no status that counts is of its job. */
static bool is_overwritten(const struct check *status, const struct check_list *current)
{
    bool has_twin = false;
    check_each (check, current) {
        if (has_run_and_name_of(check, status) && check->link_job == status->link_job)
            return false;
        has_twin |= has_run_and_name_of(check, status);
    }
    return has_twin;
}

/* The forge does not post a state that the name already has, so a job whose last status is "queued" may have passed
 * since. It has not if too few jobs of its name have started, or if none has since that status was posted. */
static bool is_still_queued(const struct check *status, const struct check_list *jobs, const struct run_list *started)
{
    if (strcmp(status->state.word, "queued") != 0)
        return false;
    int64_t unstarted = 0, posted = 0, began, last_began = 0;
    check_each (job, jobs)
        unstarted += has_run_and_name_of(job, status);
    run_each (job, started) {
        if (job->number != status->link_run || !status_names_job(status, job->job))
            continue;
        unstarted -= !went_wrong(job->state);
        last_began = timestamp_parse(str_of(job->started_at), &began) ? MAX(last_began, began) : INT64_MAX;
    }
    return unstarted > 0 || (timestamp_parse(str_of(status->completed_at), &posted) && posted > last_began);
}

static struct next take_history(struct call *call)
{
    struct history_reader *reader = STATE_OF(call, struct history_reader);
    struct evidence *evidence = reader->evidence;
    if (!evidence_take(call, evidence, &reader->statuses.outcome, "The earlier statuses of jobs that share a name"))
        return done();
    struct check_list jobs = {0}; /* the latest status of each */
    check_each (check, &evidence->checks)
        checks_add(call->arena, &jobs, *check);
    size_t first_overwritten = jobs.count;
    json_each (row, reader->statuses.json) {
        struct check status = check_from_row(row);
        if (status.link_run && is_overwritten(&status, &jobs))
            checks_add(call->arena, &jobs, status);
    }
    for (size_t i = first_overwritten; i < jobs.count; i++) {
        struct check *status = &jobs.items[i];
        check_read_link(call->arena, call->forge, status);
        if (went_wrong(status->state) || is_still_queued(status, &jobs, &evidence->runs))
            checks_add(call->arena, &evidence->checks, *status);
    }
    return done();
}

static struct next read_history(struct call *call)
{
    struct history_reader *reader = STATE_OF(call, struct history_reader);
    call_list(call,
              &(struct listing){{ENDPOINT_STATUS_HISTORY, VARS({"sha", reader->evidence->sha}), .optional = true},
                                .max_pages = MAX_HISTORY_PAGES},
              &reader->statuses);
    return then(take_history);
}

/* How many current statuses link to a run, and how many jobs the places in those links show that it has. */
struct run_statuses {
    int64_t count, least_jobs;
};

static struct run_statuses statuses_of(const struct evidence *evidence, int64_t number)
{
    struct run_statuses statuses = {0};
    check_each (check, &evidence->checks)
        if (check->link_run == number)
            statuses = (struct run_statuses){statuses.count + 1,
                                             MAX(statuses.least_jobs, MIN(check->link_job, HANDLE_PARTS) + 1)};
    return statuses;
}

static bool is_replaced_in_its_run(const struct evidence *evidence, const struct run *job)
{
    run_each (other, &evidence->runs)
        if (!other->is_replaced && other->number == job->number && strcmp(other->series, job->series) == 0)
            return true;
    return false;
}

void call_gather_overwritten(struct call *call, struct evidence *evidence)
{
    /* Where links hold ids, ops/runs.c has read the runs themselves, whose state covers every job. */
    if (forge_has_quirk(call->forge, QUIRK_LINKS_HOLD_IDS))
        return;
    bool needs_history = false;
    run_each (job, &evidence->runs) {
        struct run_statuses statuses = statuses_of(evidence, job->number);
        /* Whenever a job ends, the forge posts the state of each in order. So a hidden job comes before the one that
         * hides it, and leaves a gap in the places. */
        needs_history |= statuses.count < statuses.least_jobs;
        if (!job->is_replaced || !went_wrong(job->state))
            continue;
        /* A dispatched or scheduled run posts no statuses, so nothing tells its jobs apart. */
        if (statuses.count > 0)
            needs_history = true;
        else if (is_replaced_in_its_run(evidence, job))
            evidence_add(call->arena, &evidence->unread,
                         arena_printf(call->arena,
                                      "In run %" PRId64 ", a job named %s failed. The forge does not show this user "
                                      "whether the later job of that name is a rerun of it.",
                                      job->number, quoted(call->arena, str_of(job->job))));
    }
    if (needs_history)
        call_spawn(call, read_history, ARENA_MAKE(call->arena, struct history_reader, evidence), NULL);
}
