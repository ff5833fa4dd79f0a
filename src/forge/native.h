/* What the Gitea and Forgejo adapters have in common. */
#pragma once

#include "forge/adapter.h"

/* A query that spares the forge the costly parts of a commit. */
#define NATIVE_BARE_COMMIT "stat=false&files=false&verification=false"

extern const struct pull_adapter native_pulls;
extern const struct view native_view_commit, native_view_status, native_view_task;
extern const char *const native_unchecked_events[];

void native_adapt_status(struct arena *arena, struct json *row, struct json *out);
/* For rows whose status is one word: unknown, waiting, blocked, running, or a conclusion. */
void native_adapt_state(struct arena *arena, struct json *row, struct json *out);
/* That word for one of the model's, or NULL. */
const char *native_state_word(const char *word);

/* The combined status holds the latest of each context, but its own state and total describe only one page. */
#define NATIVE_ADAPTER_MEMBERS                                                                                         \
    .pulls = &native_pulls, .self = {"/user", &view_self},                                                             \
    .commit = {"~/git/commits/{ref}?" NATIVE_BARE_COMMIT, &native_view_commit}, .default_ref = "HEAD",                 \
    .checks = {{"~/commits/{sha}/status", &native_view_status, native_adapt_status, "statuses",                        \
                .ignore_total = true}},                                                                                \
    .unchecked_events = native_unchecked_events,                                                                       \
    .started_jobs = {"~/actions/tasks", &native_view_task, native_adapt_state, "workflow_runs"},                       \
    .page_log = {"^/{owner}/{repo}/actions/runs/{page_run}/jobs/{page_job}/logs"}
