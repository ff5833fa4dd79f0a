/* Decides which version of the protocol a request speaks, and checks what that version demands of it. */
#pragma once

#include "mcp/request.h"

/* Indexed by enum mcp_version; NULL-terminated. */
extern const char *const mcp_version_names[];

/* Sets the request's version. False if the request was refused. */
bool era_admit(struct mcp_request *request, const struct mcp_peer *peer, struct str method);
/* Whether HTTP's Mcp-Method and Mcp-Name agree with a modern request. `name_key` is the parameter that Mcp-Name
 * mirrors, or NULL. */
bool era_check_routing(struct mcp_request *request, const struct mcp_headers *headers, struct str method,
                       const char *name_key);
/* The version with which to answer a handshake that asks for this one. */
enum mcp_version era_negotiate(struct str requested);
/* Writes the member `key`: all supported versions, newest first. */
void era_add_versions(struct buf *out, const char *key);
