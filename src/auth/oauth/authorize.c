/* A client's request for access, and the person's answer. A faulty request gets a page and no redirect: anyone can
 * register a redirect URI, so the browser goes to one only after a click. */
#include "auth/oauth/registry.h"
#include "auth/oauth/sign_in.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/pages.h"
#include "auth/tokens.h"

enum { MAX_STATE_BYTES = 2048 };

/* Empty unless it is one of the client's. A registered client that has only one need not name it. A document
 * could change between the consent page and its answer. */
static struct str chosen_redirect(const struct oauth_request *request, const struct oauth_client *client)
{
    struct str given = json_get_str(request->query, "redirect_uri");
    if (given.len == 0 && !client->publisher && json_count(client->redirect_uris) == 1)
        given = json_text(json_first(client->redirect_uris));
    json_each (uri, client->redirect_uris)
        if (redirect_matches(request->arena, json_text(uri), given))
            return given;
    return STR("");
}

/* A client that asks to read and no more is offered no more. Scopes that mean nothing here are passed over. */
static enum tier most_offered(const struct oauth_request *request)
{
    bool reads = false, changes = false;
    for (struct str scopes = json_get_str(request->query, "scope"); scopes.len > 0;) {
        enum tier tier;
        if (token_scope_parse(str_cut(&scopes, ' '), &tier))
            *(tier == TIER_READ ? &reads : &changes) = true;
    }
    return reads && !changes ? TIER_READ : oauth_top_tier(request->engine);
}

/* False after answering. */
static bool check_request(struct oauth_request *request, const struct authorization *asked)
{
    struct str resource = json_get_str(request->query, "resource");
    const char *code = "invalid_request", *fault = NULL;
    if (asked->redirect_uri.len == 0) {
        fault = "The app's redirect_uri is missing, or not one that it registered";
    } else if (!str_is(json_get_str(request->query, "response_type"), "code")) {
        code = "unsupported_response_type";
        fault = "The app must ask for response_type=code";
    } else if (!pkce_is_challenge(asked->challenge) ||
               !str_is(json_get_str(request->query, "code_challenge_method"), "S256")) {
        fault = "The app must send a PKCE code_challenge, with code_challenge_method=S256";
    } else if (asked->state.len > MAX_STATE_BYTES) {
        fault = arena_printf(request->arena, "The app's state is longer than %d bytes", MAX_STATE_BYTES);
    } else if (resource.len > 0 &&
               !resource_matches(request->arena, auth_config(request->auth)->public_url, resource)) {
        code = "invalid_target";
        fault = arena_printf(request->arena, "The app asks for another resource than this server, which is %s",
                             oauth_url(request->arena, request->engine, "/mcp"));
    }
    if (fault)
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, code, fault);
    return !fault;
}

static void on_client(struct oauth_request *request, const struct oauth_client *client)
{
    struct authorization asked = {client->id, client->name, chosen_redirect(request, client),
                                  json_get_str(request->query, "state"),
                                  json_get_str(request->query, "code_challenge")};
    if (!check_request(request, &asked))
        return;
    if (!request->form)
        page_consent(request, client, asked.redirect_uri, most_offered(request));
    else if (!str_is(json_get_str(request->form, "decision"), "allow"))
        authorization_respond(request, &asked, "error", "access_denied");
    else if (token_scope_parse(json_get_str(request->form, "access"), &asked.scope) &&
             asked.scope <= most_offered(request))
        sign_in_begin(request, &asked);
    else
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_scope", "That kind of access is not on offer");
}

void endpoint_authorize(struct oauth_request *request)
{
    if (oauth_check_request_rate(request) && (!request->form || oauth_check_csrf(request, BROWSER_COOKIE)))
        registry_find(request, json_get_str(request->query, "client_id"), on_client);
}
