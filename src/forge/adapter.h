/* One model of pull requests, checks, runs and jobs over every forge.
 *
 * The model is rows of JSON with the members below; any may be absent. An adapter is data and pure functions: where a
 * forge keeps each kind of row, a view that renames its fields, and a function for what a view cannot do.
 *
 *   pull      number, title, body, user, state (open, closed, merged), draft, mergeable, head, head_repo, head_sha,
 *             base, labels, requested_reviewers, additions, deletions, changed_files, updated_at, html_url, and
 *             from_fork where head_repo is not told. Where one run is all of its checks, head_run is the last that the
 *             forge knows of: a run, which is `elsewhere` if in another repository, and `on_merge` if of a trial merge.
 *   file      filename, previous_filename, status, additions, deletions
 *   note      kind (comment, review, inline), id, user, body, created_at.
 *             A review has state (APPROVED, REQUEST_CHANGES, COMMENT, DISMISSED), stale or commit_id, dismissed and
 *             comments_count. An inline note has path, line or old_line or outdated, resolved (a flag, or "unknown"),
 *             and thread where the forge has threads.
 *   check     id, name, STATE, description, completed_at, html_url, and job_id and run_id where it is a job. Of the
 *             checks with one key (by default the name), the highest id counts. Where a check only links to its job's
 *             page, page_run and page_job are the numbers in that link.
 *   run       id, run_number, display_title, workflow, event, STATE, head_branch, head_sha, actor, started_at,
 *             completed_at, html_url, and key where later runs replace earlier ones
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
    int64_t page_size;          /* where it is not the forge's usual one */
};

/* Routes take {index}, unless noted. */
struct pull_adapter {
    struct source pull;
    struct source last_head; /* "sha", where a closed pull request's head_sha goes on following its branch */
    /* Most recently updated first; closed includes merged. They may be narrowed by {branch} or {owner_branch}. */
    struct source open_pulls, closed_pulls;
    struct source files, diff;
    struct source notes[3];
    struct source review_notes; /* where inline notes come only by {review_id} */
    bool has_silent_notes;      /* a note can come without any change to the pull request's row */
};

/* How to ask for a state or an order of list_pull_requests. */
struct pull_query {
    const char *word, *text;
    bool too_wide; /* it brings other states too */
};

/* Where a forge that lacks the native routes keeps its lists. The views use the names of the tools' own. */
struct directory_adapter {
    struct source repository;
    struct source repositories;                          /* those that the user works on */
    struct source group_repositories, user_repositories; /* {username} */
    struct source own_repositories;                      /* where user_repositories has only the public ones */
    struct source pulls;                                 /* may be narrowed by {poster} */
    const struct pull_query *pull_queries;               /* ends in a zeroed one */
    struct source labels, milestones;                    /* id and name */
};

struct adapter {
    const char *name;
    const struct pull_adapter *pulls;
    const struct directory_adapter *directory; /* NULL for Gitea and Forgejo */
    struct source self;                        /* the user's "login" */

    struct source commit;    /* {ref} to "sha", and to "parents" where a run can be on_merge */
    const char *default_ref; /* the {ref} that means the default branch */
    /* By {sha}. With none, a commit's checks are the jobs of its newest run. */
    struct source checks[2];
    const char *const *unchecked_events; /* runs that these start leave no checks */
    /* Where checks can be judged only with the commit's runs: returns those that count. `checks` is used up. */
    struct json *(*join_runs)(struct arena *arena, struct json *checks, const struct json *runs);

    /* Newest first. It may narrow them by {status}, {event}, {branch}, {branch_ref} and {head_sha}. */
    struct source runs;
    /* The forge's word for a status or conclusion in {status}, or NULL if it has none. Optional. */
    const char *(*status_filter)(const char *word);
    struct source started_jobs;          /* runs' members, and name: for those who cannot list runs */
    struct source run, jobs;             /* {run_id} */
    struct source triggers;              /* {run_id}: the runs that it started, as checks */
    struct source job, log;              /* {job_id} */
    struct source page_log;              /* {page_run} and {page_job}: a page of the site, for public repositories */
    struct forge_version page_log_until; /* the first version without it */
    struct source artifacts, run_artifacts;

    struct source dispatch;    /* {workflow} */
    const char *dispatch_with; /* body members that make it answer with the run */
    struct source cancel_run, rerun_run, rerun_job;
};

extern const struct adapter adapter_gitea, adapter_forgejo, adapter_github, adapter_gitlab;

/* Until a forge's flavour is known this is Gitea's, whose pull requests and checks are Forgejo's too. */
const struct adapter *adapter_for(const struct forge *forge);
bool source_available(const struct forge *forge, const struct source *source);
/* Why the forge cannot `action` (such as "list runs") with this source, as a sentence; or NULL. */
const char *source_denial(struct arena *arena, const struct forge *forge, const struct source *source,
                          const char *action);
/* The model rows for an array of what the source's view kept, which is used up. */
struct json *source_adapt(struct arena *arena, const struct source *source, struct json *kept);

/* For adapters. */
void row_set(struct arena *arena, struct json *row, const char *key, const char *text);
/* The second of the pair that starts with `word`, or else `word` itself. The pairs end in a zeroed one. */
const char *word_translated(const char *const (*pairs)[2], const char *word);
/* The user and a comment, as Gitea, Forgejo and GitHub all give them. */
extern const struct view view_self, view_plain_comment;
void adapt_plain_comment(struct arena *arena, struct json *row, struct json *out);
