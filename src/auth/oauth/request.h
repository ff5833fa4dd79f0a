/* One request to an OAuth endpoint or a page, and the endpoints themselves. */
#pragma once

#include "auth/oauth/oauth.h"
#include "auth/oauth/upstream.h"

/* It lives in the exchange's arena. */
struct oauth_request {
    struct auth *auth;
    struct engine *engine; /* retained */
    struct server_exchange *exchange;
    struct arena *arena;
    bool is_page; /* a person reads the reply, not a program */
    const struct json *query, *form;
    const struct json *grant; /* the row that the request's secret led to, once it is known */
};

/* A browser's own random name, which ties a sign-in to it; and a session on the account page. */
#define BROWSER_COOKIE "forgejo_mcp_browser"
#define SESSION_COOKIE "forgejo_mcp_session"

/* A field of the form; empty when there is none. */
static inline struct str oauth_field(const struct oauth_request *request, const char *name)
{
    return json_get_str(request->form, name);
}

/* Answers with a page, or with OAuth's JSON error. */
void oauth_fail(struct oauth_request *request, int status, const char *code, const char *message);
void oauth_refuse(struct oauth_request *request, enum account_status status);
void oauth_redirect(struct oauth_request *request, const char *url);
/* Redirects to a path of this server. */
void oauth_redirect_to_path(struct oauth_request *request, const char *path);
void exchange_reply_json(struct server_exchange *exchange, int status, const struct buf *json);
void exchange_reply_error(struct server_exchange *exchange, const struct oauth_error *refusal);

/* Each of these returns false after answering the request. */

/* After any wait: whether the configuration is still the one that the request began with. */
bool oauth_check_config(struct oauth_request *request);
/* Whether the store gave these rows. */
bool oauth_check_store(struct oauth_request *request, const struct json *rows);
/* Whether a transaction with this result was written. */
bool oauth_check_written(struct oauth_request *request, int64_t result);
bool oauth_check_rate(struct oauth_request *request, struct ttl_map *map, const char *key, struct rate rate);
/* Counts against the limit on requests, under this key. */
bool oauth_check_key_rate(struct oauth_request *request, const char *key);
/* Counts against the limit on requests: of the grant's account, or of the address while there is no grant. */
bool oauth_check_request_rate(struct oauth_request *request);
/* Whether the form came from a page that was served to the holder of this cookie. */
bool oauth_check_csrf(struct oauth_request *request, const char *cookie);

struct str oauth_cookie(const struct oauth_request *request, const char *name);
/* An empty value removes it. */
void oauth_set_cookie(struct oauth_request *request, const char *name, const char *value);
/* The value of BROWSER_COOKIE, which is set if need be. */
struct str oauth_browser_id(struct oauth_request *request);
/* What forms carry as "csrf", for a cookie of this value. */
const char *csrf_token(struct arena *arena, struct str cookie);

void endpoint_resource_metadata(struct oauth_request *request);
void endpoint_server_metadata(struct oauth_request *request);
void endpoint_register(struct oauth_request *request);
/* GET shows the consent page, and POST takes its answer. */
void endpoint_authorize(struct oauth_request *request);
void endpoint_callback(struct oauth_request *request);
/* GET shows how a sign-in stands, and POST takes what the person makes of it. */
void endpoint_continue(struct oauth_request *request);
void endpoint_token(struct oauth_request *request);
void endpoint_revoke(struct oauth_request *request);
void endpoint_sign_in(struct oauth_request *request);
/* GET shows the account page, and POST takes any of its forms. */
void endpoint_account(struct oauth_request *request);
