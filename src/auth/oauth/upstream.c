#include "auth/oauth/upstream.h"

#include "auth/oauth/oauth.h"
#include "auth/oauth/syntax.h"
#include "base/log.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "forge/forge.h"

/* The forge keeps one grant for each person and application, and never changes its scopes. So these cover every
 * client of that person, and what each client may do is enforced here. Creating a repository needs the second set. */
#define COMMON_SCOPES "write:repository write:issue write:notification"
#define ORDINARY_SCOPES COMMON_SCOPES " read:user read:organization"
#define ELEVATED_SCOPES COMMON_SCOPES " write:user write:organization"

enum { USUAL_TOKEN_SECONDS = 60 * 60 };

const struct oauth_error *account_refusal(enum account_status status)
{
    static const struct oauth_error refusals[] = {
        [ACCOUNT_SIGNED_OUT] = {HTTP_STATUS_UNAUTHORIZED, "invalid_token",
                                "The sign-in at the forge has expired or was revoked; sign in again"},
        [ACCOUNT_NOT_ALLOWED] = {HTTP_STATUS_FORBIDDEN, "account_not_allowed",
                                 "This account is not among those that the operator of this server allows"},
        [ACCOUNT_SUSPENDED] = {HTTP_STATUS_FORBIDDEN, "account_suspended",
                               "The forge reports that this account may not sign in; ask its administrator"},
        [ACCOUNT_INACTIVE] = {HTTP_STATUS_FORBIDDEN, "account_inactive",
                              "The forge reports that this account is not activated yet"},
        [ACCOUNT_REFUSED] = {HTTP_STATUS_FORBIDDEN, "account_refused",
                             "The forge refuses this account for now; sign in there to see what it needs"},
        [ACCOUNT_UNKNOWN] = {HTTP_STATUS_BAD_GATEWAY, "temporarily_unavailable",
                             "The forge could not confirm the sign-in; try again. The server's log has the cause"},
    };
    return &refusals[status];
}

struct forge *upstream_forge(const struct engine *engine)
{
    const struct caller caller = {.connections = WORDS(oauth_settings(engine)->connection), .forge_token = ""};
    return engine_next_forge(engine, &caller, NULL);
}

static const char *site_url(struct arena *arena, const struct engine *engine)
{
    return url_text(arena, &upstream_forge(engine)->connection->base);
}

struct str upstream_identity(struct arena *arena, const struct engine *engine)
{
    return str_of(arena_printf(arena, "%s %s", site_url(arena, engine), oauth_settings(engine)->client_id));
}

static void add_client(struct arena *arena, const struct engine *engine, struct buf *form)
{
    form_add(form, "client_id", str_of(oauth_settings(engine)->client_id));
    form_add(form, "redirect_uri", str_of(oauth_url(arena, engine, "/oauth/callback")));
}

const char *upstream_sign_in_url(struct arena *arena, const struct engine *engine, struct str state,
                                 struct str verifier)
{
    struct buf *url = arena_buf(arena);
    buf_printf(url, "%s/login/oauth/authorize?response_type=code&code_challenge_method=S256", site_url(arena, engine));
    add_client(arena, engine, url);
    form_add(url, "scope", str_of(engine->config->elevated ? ELEVATED_SCOPES : ORDINARY_SCOPES));
    form_add(url, "state", state);
    form_add(url, "code_challenge", pkce_challenge(arena, verifier));
    return buf_cstr(url);
}

void upstream_request_tokens(struct arena *arena, const struct engine *engine, struct str grant, struct str verifier,
                             json_response_handler *on_response, void *context)
{
    const struct forge *forge = upstream_forge(engine);
    struct buf *form = arena_buf(arena);
    form_add(form, "grant_type", str_of(verifier.len > 0 ? "authorization_code" : "refresh_token"));
    form_add(form, verifier.len > 0 ? "code" : "refresh_token", grant);
    form_add(form, "code_verifier", verifier);
    add_client(arena, engine, form);
    form_add(form, "client_secret", str_of(oauth_settings(engine)->client_secret));
    struct http_request request = {HTTP_POST, forge->connection->base,
                                   STR("Content-Type: application/x-www-form-urlencoded\r\n"),
                                   str_of(forge->connection->headers), buf_str(form)};
    request.url.target = arena_printf(arena, "%s/login/oauth/access_token", request.url.target);
    fetch_json(arena, forge->http, request, on_response, context);
}

bool upstream_read_tokens(struct arena *arena, const struct json_response *response, struct forge_tokens *tokens)
{
    int64_t seconds = json_get_int(response->json, "expires_in");
    /* Renewing halfway leaves a long call time to finish. */
    *tokens = (struct forge_tokens){json_get_str(response->json, "access_token"),
                                    json_get_str(response->json, "refresh_token"),
                                    timestamp_now() + (seconds > 0 ? seconds : USUAL_TOKEN_SECONDS) / 2};
    if (response->status == HTTP_STATUS_OK && tokens->access.len > 0 && str_is_word(tokens->access, "-._~+/="))
        return true;
    log_warn("the forge gave no OAuth token: %s, with the reason %s", response->summary,
             quoted(arena, json_get_str(response->json, "error_description")));
    return false;
}

struct user_check {
    struct arena *arena;
    const struct engine *engine;
    const char *token;
    struct person person;
    const char *const *organizations; /* those still to try, or NULL */
    void (*on_user_checked)(void *context, const struct person *person);
    void *context;
};

static void get(struct user_check *check, const char *path, json_response_handler *on_response)
{
    fetch_api_json(check->arena, upstream_forge(check->engine), check->token, path, on_response, check);
}

static void finish(struct user_check *check, enum account_status status)
{
    check->person.status = status;
    check->on_user_checked(check->context, &check->person);
}

static void give_up(struct user_check *check, const struct json_response *response)
{
    log_warn("the forge could not check an account: %s", response->summary);
    finish(check, ACCOUNT_UNKNOWN);
}

static void try_organization(struct user_check *check);

/* Someone who is no member is sent to the public list, or told that there is no such organisation. */
static void on_membership(void *check, const struct json_response *response)
{
    if (response->status == HTTP_STATUS_NO_CONTENT)
        finish(check, ACCOUNT_OK);
    else if (response->status >= HTTP_STATUS_MULTIPLE_CHOICES && response->status <= HTTP_STATUS_NOT_FOUND)
        try_organization(check);
    else
        give_up(check, response);
}

static void try_organization(struct user_check *check)
{
    if (!check->organizations || !*check->organizations) {
        finish(check, ACCOUNT_NOT_ALLOWED);
        return;
    }
    struct buf *path = arena_buf(check->arena);
    buf_add_cstr(path, "/orgs/");
    url_encode(path, str_of(*check->organizations++), "");
    buf_add_cstr(path, "/members/");
    url_encode(path, str_of(check->person.login), "");
    get(check, buf_cstr(path), on_membership);
}

static void apply_allow_lists(struct user_check *check)
{
    const struct oauth_config *settings = oauth_settings(check->engine);
    bool allowed = (!settings->allow_users && !settings->allow_orgs) ||
                   words_find_nocase(settings->allow_users, str_of(check->person.login)) >= 0;
    check->organizations = settings->allow_orgs;
    if (allowed)
        finish(check, ACCOUNT_OK);
    else
        try_organization(check);
}

static void on_user(void *context, const struct json_response *response)
{
    struct user_check *check = context;
    struct str message = json_get_str(response->json, "message");
    check->person =
        (struct person){.id = json_get_int(response->json, "id"), .login = json_get_cstr(response->json, "login")};
    if (response->status == HTTP_STATUS_OK && check->person.id > 0 && check->person.login)
        apply_allow_lists(check);
    else if (response->status == HTTP_STATUS_UNAUTHORIZED)
        finish(check, ACCOUNT_SIGNED_OUT);
    else if (response->status == HTTP_STATUS_FORBIDDEN && message.len > 0)
        finish(check, str_contains(message, "not activated") ? ACCOUNT_INACTIVE
                      : str_contains(message, "prohibited")  ? ACCOUNT_SUSPENDED
                                                             : ACCOUNT_REFUSED);
    else
        give_up(check, response);
}

void upstream_check_user(struct arena *arena, const struct engine *engine, struct str token,
                         void (*on_user_checked)(void *context, const struct person *person), void *context)
{
    struct user_check *check = ARENA_MAKE(arena, struct user_check, arena, engine, arena_cstr(arena, token),
                                          .on_user_checked = on_user_checked, .context = context);
    get(check, "/user", on_user);
}
