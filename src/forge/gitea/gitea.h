/* The parts of Gitea's tables that other dialects use too. */
#pragma once

#include "forge/dialect.h"

/* A query that spares the forge the costly parts of a commit. */
#define BARE_COMMIT "stat=false&files=false&verification=false"
#define RUN_PAGE "^/{owner}/{repo}/actions/runs/{run_number}"

extern const struct view gitea_view_sha, gitea_view_commit_row, gitea_view_comment_note;

extern const struct view gitea_view_pull, gitea_view_posted;

const char *gitea_encode_pull_filters(struct arena *arena, struct json *query, struct json *body);
/* For rows whose status is one word: unknown, waiting, blocked, running, or a conclusion. */
void gitea_adapt_state(struct arena *arena, struct json *row);
/* What the web page of a run asks the server for, and its adapter. */
extern const struct view gitea_view_run_page;
void gitea_adapt_run_page(struct arena *arena, struct json *row);
/* That word for one of the model's, or NULL. */
const char *gitea_state_word(const char *word);

extern const struct view gitea_view_event;
void gitea_expand_event(struct arena *arena, struct json *row, struct json *out);
