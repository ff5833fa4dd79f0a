/* One model of pull requests, checks, runs and jobs over every forge.
 *
 * The model is rows of JSON with the members below; any may be absent. An adapter is data and pure functions: where a
 * forge keeps each kind of row, a view that renames its fields, and a function for what a view cannot do.
 *
 *   pull      number, title, body, user, state (open, closed, merged), draft, mergeable, head, head_repo, head_sha,
 *             base, labels, requested_reviewers, additions, deletions, changed_files, updated_at, html_url, and
 *             head_run_id where one run is all of its checks
 *   file      filename, previous_filename, status, additions, deletions
 *   note      kind (comment, review, inline), id, user, body, created_at.
 *             A review has state (APPROVED, REQUEST_CHANGES, COMMENT), stale, dismissed and comments_count.
 *             An inline note has path, line or old_line, resolved, and thread where the forge has threads.
 *   check     id, name, STATE, description, completed_at, html_url, and job_id and run_id where it is a job. Of the
 *             checks with one key (by default the name), the highest id counts. Where a check only links to its job's
 *             page, page_run and page_job are the numbers in that link.
 *   run       id, run_number, display_title, workflow, event, STATE, head_branch, head_sha, actor, started_at,
 *             completed_at, html_url
 *   job       id, run_id, name, STATE, allow_failure, head_sha, started_at, completed_at, html_url
 *   artifact  id, run_id, name, size_in_bytes, expired, created_at, expires_at, archive_download_url
 *
 * STATE is status and conclusion: see checks.h. */
#pragma once

#include "base/view.h"
#include "forge/forge.h"

/* One route of a forge. */
struct source {
    const char *path; /* as in a route; NULL when the forge has nothing of the kind */
    const struct view *view;
    /* Optional. Takes what the view kept of one row, which it may change, and appends model rows to `out`. */
    void (*adapt)(struct arena *arena, struct json *row, struct json *out);
    const char *rows_key;
    bool unpaged, ignore_total;
    const char *headers;        /* whole lines */
    struct forge_version since; /* the first version that has it */
};

/* Routes take {index}, unless noted. */
struct pull_adapter {
    struct source pull;
    /* Most recently updated first; closed includes merged. They may be narrowed by {branch} or {owner_branch}. */
    struct source open_pulls, closed_pulls;
    struct source files, diff;
    struct source notes[3];
    struct source review_notes; /* where inline notes come only by {review_id} */
};

struct adapter {
    const char *name;
    const struct pull_adapter *pulls;

    struct source commit;    /* {ref} to "sha" */
    const char *default_ref; /* the {ref} that means the default branch */
    /* By {sha}. With none, a commit's checks are the jobs of its newest run. */
    struct source checks[2];
    const char *const *unchecked_events; /* runs that these start leave no checks */

    /* Newest first. It may narrow them by {status}, {event}, {branch}, {branch_ref} and {head_sha}. */
    struct source runs;
    /* The forge's word for a status or conclusion in {status}, or NULL if it has none. Optional. */
    const char *(*status_filter)(const char *word);
    struct source started_jobs;          /* runs' members, and name: for those who cannot list runs */
    struct source run, jobs;             /* {run_id} */
    struct source job, log;              /* {job_id} */
    struct source page_log;              /* {page_run} and {page_job}: a page of the site, for public repositories */
    struct forge_version page_log_until; /* the first version without it */
    struct source artifacts, run_artifacts;

    struct source dispatch;    /* {workflow} */
    const char *dispatch_with; /* body members that make it answer with the run */
    struct source cancel_run, rerun_run, rerun_job;
};

extern const struct adapter adapter_gitea, adapter_forgejo;

/* Until a forge's flavour is known this is Gitea's, whose pull requests and checks are Forgejo's too. */
const struct adapter *adapter_for(const struct forge *forge);
bool source_available(const struct forge *forge, const struct source *source);
/* Why the forge cannot `action` (such as "list runs") with this source, as a sentence; or NULL. */
const char *source_obstacle(struct arena *arena, const struct forge *forge, const struct source *source,
                            const char *action);
/* The model rows for an array of what the source's view kept, which is used up. */
struct json *source_adapt(struct arena *arena, const struct source *source, struct json *kept);

/* For adapters. */
void row_set(struct arena *arena, struct json *row, const char *key, const char *text);
