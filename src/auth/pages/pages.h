/* The pages that people see. Each answers the request. They have no scripts, and load nothing. */
#pragma once

#include "auth/oauth/registry.h"
#include "auth/oauth/sign_in.h"

void page_refusal(struct oauth_request *request, const struct oauth_error *refusal);
/* For a browser at an address that has no page. */
void page_addresses(struct oauth_request *request, int status);
void page_consent(struct oauth_request *request, const struct oauth_client *client, struct str redirect_uri,
                  enum tier most);

/* The steps of a sign-in after the forge. `app` is NULL when it is for the account page. `earlier` lists the app's
 * existing grants. Except when confirming, `login` is NULL if the forge has named nobody. */
void page_confirm_account(struct oauth_request *request, const struct authorization *app, const char *login,
                          const struct json *earlier);
void page_switch_account(struct oauth_request *request, const struct authorization *app, const char *login);
void page_sign_in_failed(struct oauth_request *request, const struct authorization *app, const char *login,
                         const char *code, const char *message);
void page_sign_in_expired(struct oauth_request *request, const struct authorization *app);

/* The account page for someone who has not signed in. */
void page_welcome(struct oauth_request *request);

/* What is wrong with one field of the form for a new token. */
struct field_error {
    const char *field, *message;
};

/* The rest need the request's session. If the request is the form for a new token, the page keeps what was entered. */
void page_account(struct oauth_request *request, enum account_status status, const struct json *apps,
                  const struct json *tokens, const struct field_error *error);
/* `secret` is NULL once it has been shown. */
void page_new_token(struct oauth_request *request, const struct json *token, const char *secret);
void page_revoked(struct oauth_request *request, struct str name);
