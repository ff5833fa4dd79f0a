/* A browser's trip to the forge and back. */
#pragma once

#include "auth/oauth/request.h"

/* What a client asked for, once it has been checked. */
struct authorization {
    struct str client, name, redirect_uri, state, challenge;
    enum tier scope;
};

/* Sends the browser to the forge. It ends up at the client with a code, or at the account page for NULL. */
void sign_in_begin(struct oauth_request *request, const struct authorization *authorization);
/* Takes the account out of every sign-in of this browser, so that the next person cannot go back and confirm one. */
void sign_ins_forget_account(struct transaction *transaction, const struct oauth_request *request);
/* Sends the browser to the client with "code" or "error". */
void authorization_respond(struct oauth_request *request, const struct authorization *authorization, const char *name,
                           const char *value);
