/* The state of a run, job or check, and the verdict on several.
 *
 * A check has id, name, its state, description, completed_at, html_url, and job_id and run_id where it is a job. Of the
 * checks with one key (by default the name), the highest id counts. Where a check only links to its job's page,
 * page_run and page_job are the numbers in that link. A run has a key where later runs replace earlier ones. */
#pragma once

#include "base/json.h"

/* A row's status is queued, waiting (for another job or an approval), in_progress or completed. A completed row has a
 * conclusion: success, skipped, neutral, cancelled, stale, or any other word for a failure. */
enum bucket { BUCKET_PASS, BUCKET_FAIL, BUCKET_PENDING, BUCKET_SKIPPING, BUCKET_CANCEL, BUCKET_COUNT };

/* Sets both members from one word: an unfinished status, or a conclusion. */
void state_set(struct arena *arena, struct json *row, const char *word);
/* That word again. */
const char *state_word(const struct json *row);
enum bucket state_bucket(const struct json *row);

/* A run is replaced by a later one of its workflow, event and branch. */
void run_set_key(struct arena *arena, struct json *run);
/* Whether a run's state is news beside those of its jobs, which are counted by bucket. It may fail or go on with no job
 * to show for it. */
bool run_needs_own_check(const struct json *run, const size_t jobs_in[BUCKET_COUNT]);
/* The check that stands for a job or a run. `run` may also be a started job, which has a name and no id. */
struct json *check_for_job(struct arena *arena, const struct json *job);
struct json *check_for_run(struct arena *arena, const struct json *run);
/* Whether a check links to the page of one of the run's jobs. */
bool check_links_to(const struct json *check, const struct json *run);
/* Where jobs post statuses, those of one name share one, and the last to report masks the others. Once all have
 * finished, this appends a check for each run that says more than its statuses. `runs` are newest first, and may be
 * started jobs. */
void checks_add_masked_runs(struct arena *arena, struct json *checks, const struct json *runs);

struct verdict {
    const struct json **checks; /* the newest of each key, in order of key */
    size_t count;
    size_t in[BUCKET_COUNT];
    /* There may be checks that are not here, so nothing is final. Set when a row came twice, which means that the list
     * moved while its pages were read. */
    bool incomplete;
};

/* Borrows `checks`, an array of model rows. */
struct verdict verdict_on(struct arena *arena, const struct json *checks);
/* success, failure, cancelled, pending or no_checks. */
const char *verdict_conclusion(const struct verdict *verdict);
/* There are checks, and all have finished. */
bool verdict_is_final(const struct verdict *verdict);
/* Changes whenever a check appears, goes, or moves to another bucket, or a finished one is run again. */
uint64_t verdict_digest(const struct verdict *verdict);
/* When the checks last changed, in seconds since 1970; INT64_MAX if one does not say. */
int64_t verdict_changed_at(const struct verdict *verdict);
/* Writes the members conclusion, terminal, counts, and the first of the failing, cancelled and pending checks. */
void verdict_add(struct buf *out, const struct verdict *verdict, bool terminal);
