/* One request to an OAuth endpoint or a page, and the endpoints themselves. */
#pragma once

#include "auth/oauth/oauth.h"
#include "auth/oauth/upstream.h"

/* It lives in the exchange's arena. */
struct visit {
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

/* Answers with a page, or with OAuth's JSON error. */
void visit_fail(struct visit *visit, int status, const char *code, const char *message);
void visit_refuse(struct visit *visit, enum standing standing);
void visit_redirect(struct visit *visit, const char *url);
void exchange_reply_json(struct server_exchange *exchange, int status, const struct buf *json);
void exchange_reply_error(struct server_exchange *exchange, const struct refusal *refusal);

/* Each of these returns false after answering the request. */

/* After any wait: whether the configuration is still the one that the visit began with. */
bool visit_resumes(struct visit *visit);
/* Whether the store gave these rows. */
bool visit_stored(struct visit *visit, const struct json *rows);
bool visit_spend(struct visit *visit, struct tallies *tallies, const char *key, struct rate rate);
/* Counts against the limit on requests: of the grant's account, or of the address while there is no grant. */
bool visit_meter(struct visit *visit);
/* Whether the form came from a page that was served to the holder of this cookie. */
bool visit_checks_csrf(struct visit *visit, const char *cookie);

struct str visit_cookie(const struct visit *visit, const char *name);
/* An empty value removes it. */
void visit_set_cookie(struct visit *visit, const char *name, const char *value);
/* The value of BROWSER_COOKIE, which is set if need be. */
struct str visit_browser(struct visit *visit);
/* What forms carry as "csrf", for a cookie of this value. */
const char *csrf_token(struct arena *arena, struct str cookie);

void endpoint_resource_metadata(struct visit *visit);
void endpoint_server_metadata(struct visit *visit);
void endpoint_register(struct visit *visit);
/* GET shows the consent page, and POST takes its answer. */
void endpoint_authorize(struct visit *visit);
void endpoint_callback(struct visit *visit);
void endpoint_token(struct visit *visit);
void endpoint_revoke(struct visit *visit);
void endpoint_sign_in(struct visit *visit);
/* GET shows the account page, and POST takes any of its forms. */
void endpoint_account(struct visit *visit);
