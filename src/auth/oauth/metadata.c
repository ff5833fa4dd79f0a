/* What the server says about itself, so that a client can find its way in. */
#include "auth/oauth/request.h"
#include "base/json_write.h"
#include "base/version.h"
#include "engine/policy.h"

#define RESOURCE_METADATA_PATH "/.well-known/oauth-protected-resource/mcp"

const char *oauth_url(struct arena *arena, const struct engine *engine, const char *path)
{
    return arena_printf(arena, "%s%s", url_text(arena, engine->config->daemon->public_url), path);
}

enum tier oauth_top_tier(const struct engine *engine)
{
    return policy_tier(engine, &(struct caller){.tier = TIER_ELEVATED, .forge_token = ""}, upstream_forge(engine));
}

const char *oauth_scopes(enum tier tier)
{
    return tier == TIER_READ ? "read" : tier == TIER_WRITE ? "read write" : "read write elevated";
}

const char *oauth_challenge(struct arena *arena, const struct engine *engine, enum tier needed)
{
    enum tier top = oauth_top_tier(engine);
    return arena_printf(arena, "resource_metadata=\"%s\", scope=\"%s\"",
                        oauth_url(arena, engine, RESOURCE_METADATA_PATH), oauth_scopes(MIN(needed, top)));
}

static struct buf *begin_document(const struct oauth_request *request)
{
    struct buf *out = arena_buf(request->arena);
    json_open(out, '{');
    json_open_at(out, "scopes_supported", '[');
    for (enum tier tier = TIER_READ; tier <= oauth_top_tier(request->engine); tier++)
        json_add_cstr(out, tier_names[tier]);
    json_close(out, ']');
    return out;
}

static void put_url(const struct oauth_request *request, struct buf *out, const char *key, const char *path)
{
    json_put_cstr(out, key, oauth_url(request->arena, request->engine, path));
}

void endpoint_resource_metadata(struct oauth_request *request)
{
    struct buf *out = begin_document(request);
    put_url(request, out, "resource", "/mcp");
    json_put_cstr(out, "resource_name", PROGRAM_NAME);
    json_put_words(out, "authorization_servers", WORDS(oauth_url(request->arena, request->engine, "")));
    json_put_words(out, "bearer_methods_supported", WORDS("header"));
    json_close(out, '}');
    exchange_reply_json(request->exchange, HTTP_STATUS_OK, out);
}

void endpoint_server_metadata(struct oauth_request *request)
{
    const struct oauth_config *settings = oauth_settings(request->engine);
    struct buf *out = begin_document(request);
    put_url(request, out, "issuer", "");
    put_url(request, out, "authorization_endpoint", "/oauth/authorize");
    put_url(request, out, "token_endpoint", "/oauth/token");
    put_url(request, out, "revocation_endpoint", "/oauth/revoke");
    if (settings->registration)
        put_url(request, out, "registration_endpoint", "/oauth/register");
    json_put_flag(out, "client_id_metadata_document_supported", settings->metadata_hosts != NULL);
    json_put_words(out, "response_types_supported", WORDS("code"));
    json_put_words(out, "response_modes_supported", WORDS("query"));
    json_put_words(out, "grant_types_supported", WORDS("authorization_code", "refresh_token"));
    json_put_words(out, "code_challenge_methods_supported", WORDS("S256"));
    json_put_words(out, "token_endpoint_auth_methods_supported", WORDS("none"));
    json_put_words(out, "revocation_endpoint_auth_methods_supported", WORDS("none"));
    json_put_bool(out, "authorization_response_iss_parameter_supported", true);
    json_close(out, '}');
    exchange_reply_json(request->exchange, HTTP_STATUS_OK, out);
}
