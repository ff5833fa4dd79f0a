/* Programs that lend their tokens: gh and glab to GitHub and GitLab connections, and tea and fj to their own browser
 * logins, which expire. Only the program that owns a login renews it, since a refresh token works once. */
#pragma once

#include "config/config.h"
#include "process/process.h"

/* PROGRAM_NONE for a connection that borrows from none. */
enum token_program cli_token_lender(const struct connection *connection);
const char *cli_token_program(const struct connection *connection);
/* The command that yields the connection's token. */
struct process_options cli_token_options(struct arena *arena, const struct connection *connection);
/* The command to run before that one, for a login that it would not renew. Its `argv` is NULL when none is needed. */
struct process_options cli_token_renewal(struct arena *arena, const struct connection *connection);
/* The token, once the command has ended with that status and output; empty when there is none. */
struct str cli_token_result(struct arena *arena, const struct connection *connection, int status, struct str output);
/* Why there was none, and what to do. */
const char *cli_token_problem(struct arena *arena, const struct connection *connection, int status, struct str errors);
/* The file, there or not, that logging in or out with gh or glab rewrites. NULL without a home. */
const char *cli_token_file(struct config *config, const struct connection *connection);
