/* Runs and checks, as a verdict sees them. Their strings are borrowed from the rows that they were made of, and are
 * empty, not NULL, where a row has none. */
#pragma once

#include "base/json.h"

enum bucket { BUCKET_PASS, BUCKET_FAIL, BUCKET_PENDING, BUCKET_SKIPPING, BUCKET_CANCEL, BUCKET_COUNT };

struct state {
    /* Unfinished: queued, waiting (for another job or an approval) or in_progress. Otherwise a conclusion: success,
     * skipped, neutral, cancelled, stale, or any other word for a failure. */
    const char *word;
    enum bucket bucket;
};

struct state state_named(const char *word);
/* A row of the model has the word in "status" or, once that is "completed", in "conclusion". */
void state_set(struct arena *arena, struct json *row, const char *word);
const char *state_word(const struct json *row);

struct run {
    int64_t id, number;
    const char *workflow, *event, *branch, *sha, *url, *description, *started_at, *completed_at;
    struct state state;
    /* Where runs cannot be listed, each job that has started stands for its run, and this is its name. Else NULL. */
    const char *job;
    const char *series; /* a later run of the same series replaces it */
    bool is_replaced;
    bool is_aside;     /* GitLab leaves it out of a ref's status */
    bool is_elsewhere; /* in another repository, so its id means nothing here */
    int64_t suite;     /* GitHub's check suite */
    const struct json *row;
};

struct run_list {
    struct run *items;
    size_t count;
};

struct run run_from_row(struct arena *arena, const struct json *row);
/* `rows` are newest first, or NULL. This also finds out which are replaced. */
struct run_list runs_from_rows(struct arena *arena, const struct json *rows);

/* The ids or numbers of some runs, each once. Zeroed is empty. */
struct run_ids {
    int64_t items[50];
    size_t count;
    bool overflowed; /* one was left out for lack of room */
};

/* Says whether it was added. */
bool run_ids_add(struct run_ids *ids, int64_t id);

/* A status, a job, one of GitHub's check runs, or a run that has none of these to show for its state. */
struct check {
    const char *name;
    const char *context; /* the name by which a branch's protection knows it */
    /* Of the checks with one name and series, the one with the highest id counts. */
    const char *series;
    int64_t id;
    struct state state;
    bool may_fail; /* its failure does not count, unless it is required */
    const char *description, *url, *completed_at;
    int64_t job_id, run_id; /* as tools take them, or 0 */

    /* A status that a job of Gitea's or Forgejo's posted has these numbers in its link. */
    int64_t link_run, link_job;
    /* One of Woodpecker's has its id for the repository, and that of the workflow within the pipeline. */
    int64_t link_repository, link_workflow;
    /* GitHub's. */
    int64_t suite;
    const char *summary;
    bool has_annotations;
};

/* Zeroed is empty. */
struct check_list {
    struct check *items;
    size_t count, capacity;
};

#define check_each(each, list)                                                                                         \
    for (struct check * (each) = (list)->items; (each) && (each) < (list)->items + (list)->count; (each)++)
#define run_each(each, list)                                                                                           \
    for (const struct run *(each) = (list)->items; (each) && (each) < (list)->items + (list)->count; (each)++)

/* Moves the items, so not while they are visited. */
void checks_add(struct arena *arena, struct check_list *checks, struct check check);
struct check check_from_row(const struct json *row);
struct check check_from_job(const struct json *row);
struct check check_from_run(struct arena *arena, const struct run *run);
/* Whether a status, which Gitea and Forgejo call "WORKFLOW / JOB (EVENT)", is of a job with this name. */
bool status_names_job(const struct check *status, const char *job);
/* Whether a run has a state that none of its jobs shows; `jobs_in` counts them by bucket. A run can fail, or still be
 * going, with no job to show for it. */
bool run_needs_own_check(const struct run *run, const size_t jobs_in[BUCKET_COUNT]);
