/* The pages that people see. Each answers the visit. They have no scripts, and load nothing. */
#pragma once

#include "auth/oauth/registry.h"

void page_refusal(struct visit *visit, const struct refusal *refusal);
void page_consent(struct visit *visit, const struct oauth_client *client, struct str redirect_uri, enum tier most);
/* The account page for someone who has not signed in. */
void page_welcome(struct visit *visit);
/* These two need the visit's session. `complaint` is about the form for a new token, or NULL. */
void page_account(struct visit *visit, const struct json *apps, const struct json *tokens, const char *complaint);
void page_new_token(struct visit *visit, struct str name, const char *secret);
