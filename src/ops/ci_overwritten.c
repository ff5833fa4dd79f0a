/* Where only started jobs are listed, a job that failed and was run again looks the same as two jobs of one name, of
 * which the second passed after the first had failed. The history of the commit's statuses tells them apart, since each
 * status links to its job's place in the run, and a job keeps its place when it is run again. */
#include <inttypes.h>

#include "base/suggest.h"
#include "forge/quirks.h"
#include "ops/ci_evidence.h"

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

static struct next take_history(struct call *call)
{
    struct history_reader *reader = STATE_OF(call, struct history_reader);
    struct evidence *evidence = reader->evidence;
    if (!evidence_take(call, evidence, &reader->statuses.outcome, "The earlier statuses of a job that has failed"))
        return done();
    struct check_list known = {0};
    check_each (check, &evidence->checks)
        checks_add(call->arena, &known, *check);
    json_each (row, reader->statuses.json) {
        struct check status = check_from_row(row);
        if (!status.link_run || !is_overwritten(&status, &known))
            continue;
        checks_add(call->arena, &known, status);
        /* The forge does not post a state that the name already has, so an old pending one may never be followed up. */
        if (went_wrong(status.state))
            checks_add(call->arena, &evidence->checks, status);
    }
    return done();
}

static struct next read_history(struct call *call)
{
    struct history_reader *reader = STATE_OF(call, struct history_reader);
    call_list(call,
              &(struct listing){{ENDPOINT_STATUS_HISTORY, VARS({"sha", reader->evidence->sha}), .optional = true}},
              &reader->statuses);
    return then(take_history);
}

static bool has_statuses(const struct evidence *evidence, const struct run *run)
{
    check_each (check, &evidence->checks)
        if (check->link_run == run->number)
            return true;
    return false;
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
    bool needs_history = false;
    run_each (job, &evidence->runs) {
        if (!job->is_replaced || !went_wrong(job->state))
            continue;
        /* A dispatched or scheduled run posts no statuses, so nothing tells its jobs apart. */
        if (has_statuses(evidence, job))
            needs_history = true;
        else if (is_replaced_in_its_run(evidence, job))
            evidence_add(call->arena, &evidence->unread,
                         arena_printf(call->arena,
                                      "In run %" PRId64 ", a job named %s failed. The forge does not show this user "
                                      "whether the later job of that name is a rerun of it.",
                                      job->number, quoted(call->arena, str_of(job->job))));
    }
    /* Links that hold ids do not show a job's place. */
    if (needs_history && !forge_has_quirk(call->forge, QUIRK_LINKS_HOLD_IDS))
        call_spawn(call, read_history, ARENA_MAKE(call->arena, struct history_reader, evidence), NULL);
}
