/* gh and glab, which lend their tokens to GitHub and GitLab connections. */
#pragma once

#include "config/config.h"
#include "process/process.h"

const char *cli_token_program(const struct connection *connection);
/* The command that prints the connection's token. */
struct process_options cli_token_options(struct arena *arena, const struct connection *connection);
/* The token in that command's output; empty when there is none. */
struct str cli_token_parse(int status, struct str output);
/* Why there was none, and what to do. */
const char *cli_token_problem(struct arena *arena, const struct connection *connection, int status, struct str errors);
/* The file, there or not, that logging in or out rewrites. NULL without a home. */
const char *cli_token_file(struct config *config, const struct connection *connection);
