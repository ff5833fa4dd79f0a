/* gh and glab, which lend their tokens to GitHub and GitLab connections. */
#pragma once

#include "config/config.h"
#include "net/process.h"

const char *lender_name(const struct connection *connection);
/* The command that prints the connection's token. */
struct process_options lender_options(struct arena *arena, const struct connection *connection);
/* The token in that command's output; empty when there is none. */
struct str lender_token(int status, struct str output);
/* Why there was none, and what to do. */
const char *lender_problem(struct arena *arena, const struct connection *connection, int status, struct str errors);
/* The file, there or not, that logging in or out rewrites. NULL without a home. */
const char *lender_file(struct config *config, const struct connection *connection);
