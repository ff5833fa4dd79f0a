/* The MCP clients that may ask for access: those that registered, and those whose id is the URL of a document. All
 * are public clients, which PKCE stands in for. */
#pragma once

#include "auth/oauth/request.h"

struct oauth_client {
    struct str id, name;
    const char *publisher;            /* the host of its document; NULL when it registered itself */
    const struct json *redirect_uris; /* an array of strings, not all of which need be valid */
};

/* Calls `on_found` now or later, or else answers the request. */
void registry_find(struct oauth_request *request, struct str id,
                   void (*on_found)(struct oauth_request *request, const struct oauth_client *client));
/* Whether the id is neither registered nor a URL, so that its holder has to register anew. */
bool registry_is_unknown(struct oauth_request *request, struct str id);
/* Records that a client was given tokens, after which no number of new registrations displaces it. */
void registry_mark_authorized(struct transaction *transaction, struct str id);
