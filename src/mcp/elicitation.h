/* Asks the person behind a client to confirm a write, in either era. A modern client is sent an "input_required"
 * result and repeats its call; a handshake-era one is sent a request of the server's own, while its call waits. */
#pragma once

#include "mcp/request.h"

enum elicitation_answer { ELICITATION_ACCEPTED, ELICITATION_DECLINED, ELICITATION_UNANSWERED };

/* `confirmed` holds all that the person has accepted for this call, and lives as long as the request. */
typedef void elicitation_callback(struct mcp_request *request, enum elicitation_answer answer, const char *confirmed);

/* Whether a client's capabilities include forms. */
bool elicitation_is_declared(const struct json *capabilities);
bool elicitation_is_possible(const struct mcp_request *request);
/* `confirmed` is what was accepted before, or NULL. In the modern era this answers the request. */
void elicitation_ask(struct mcp_request *request, const char *question, const char *confirmed,
                     elicitation_callback *on_answer);
/* For a modern request: calls back, and returns true, if it carries the answer to a question about this very call. */
bool elicitation_resume(struct mcp_request *request, elicitation_callback *on_answer);
/* Takes a JSON-RPC response from a client. */
void elicitation_receive(struct mcp_server *server, const struct caller *caller, const struct json *response);
void elicitations_free(struct mcp_server *server);
