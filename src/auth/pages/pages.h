/* The pages that people see. Each answers the request. They have no scripts, and load nothing. */
#pragma once

#include "auth/oauth/registry.h"

void page_refusal(struct oauth_request *request, const struct refusal *refusal);
void page_consent(struct oauth_request *request, const struct oauth_client *client, struct str redirect_uri,
                  enum tier most);
/* The account page for someone who has not signed in. */
void page_welcome(struct oauth_request *request);
/* These two need the request's session. `complaint` is about the form for a new token, or NULL. */
void page_account(struct oauth_request *request, const struct json *apps, const struct json *tokens, const char *error);
void page_new_token(struct oauth_request *request, struct str name, const char *secret);
