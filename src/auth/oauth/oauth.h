/* Signing in through the forge: the daemon is the authorization server of its MCP clients. */
#pragma once

#include "auth/auth.h"
#include "config/oauth.h"

/* NULL when it is off. Nothing else here may be used then, except where it says so. */
static inline const struct oauth_config *oauth_settings(const struct engine *engine)
{
    return engine->config->daemon->oauth;
}

/* The public URL of a path. */
const char *oauth_url(struct arena *arena, const struct engine *engine, const char *path);
/* The most that anyone who signs in can be granted. */
enum tier oauth_top_tier(const struct engine *engine);
/* A tier with those below it, as OAuth scopes. */
const char *oauth_scopes(enum tier tier);
/* The parameters that tell a client where to sign in, for WWW-Authenticate. */
const char *oauth_challenge(struct arena *arena, const struct engine *engine, enum tier needed);

/* Serves the request if its path is one of OAuth's or the account page's, and says whether it is. */
bool oauth_route(struct auth *auth, struct server_exchange *exchange);
/* Says which addresses there are, if a browser has opened one that does not exist (404) or is meant for apps (401).
 * Otherwise it returns false, and the request is still to be answered. */
bool oauth_show_address_page(struct auth *auth, struct server_exchange *exchange, int status);

/* Whether it has the form of a token that acts as a person. */
bool oauth_is_token(struct str token);
void oauth_identify(struct admission *admission);
/* Whether a grant that let a request in is still good, as far as is known without waiting. */
bool oauth_grant_is_valid(struct auth *auth, struct arena *arena, struct str id);
/* For any caller, on or off. False after answering 403 to an app whose MCP message needs a wider grant. */
bool oauth_scope_covers(struct admission *admission, const struct json *message);
