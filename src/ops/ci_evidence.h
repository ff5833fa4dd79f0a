/* The operations that gather evidence for ops/ci_status.c. Each adds to `evidence`, whose `sha` is the commit. They
 * fail for what is worth another try, and note in the evidence whatever else they could not read. */
#pragma once

#include "engine/listing.h"
#include "forge/verdict.h"

/* ci_required.c: the checks that a pull request into this branch needs. */
void call_gather_required(struct call *call, const char *base, struct evidence *evidence);
/* ci_commit.c: a commit's checks and runs, on a forge that has checks apart from runs. `is_newest` says that no later
 * push can have replaced the commit. */
void call_gather_commit(struct call *call, bool is_newest, struct evidence *evidence);
/* ci_unstarted.c: where `evidence` has only the jobs that have started, the runs that have none. `rows` are those
 * jobs', and get any runs that are found. */
void call_gather_unstarted(struct call *call, bool is_newest, struct json *rows, struct evidence *evidence);
/* ci_overwritten.c: there too, the failed and queued jobs that hide behind another of their run and name. */
void call_gather_overwritten(struct call *call, struct evidence *evidence);
/* ci_woodpecker.c: marks the pending statuses whose pipeline has been cancelled. */
void call_gather_cancelled_pipelines(struct call *call, struct evidence *evidence);
/* ci_pipelines.c: one run's jobs, and the runs that it started. This also sets `sha`. */
void call_gather_run(struct call *call, int64_t run_id, struct evidence *evidence);
/* The same for all of a commit's runs that count, on a forge that has nothing else. `pull` may be NULL. */
void call_gather_pipelines(struct call *call, const struct json *pull, struct evidence *evidence);

/* Takes in how an optional read ended, and says whether it succeeded. `what` starts the sentence for the evidence. */
bool evidence_take(struct call *call, struct evidence *evidence, const struct outcome *outcome, const char *what);
