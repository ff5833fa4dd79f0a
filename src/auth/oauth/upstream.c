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

const struct refusal *standing_refusal(enum standing standing)
{
    static const struct refusal refusals[] = {
        [STANDING_SIGNED_OUT] = {HTTP_STATUS_UNAUTHORIZED, "invalid_token",
                                 "The sign-in at the forge has lapsed or was revoked; sign in again"},
        [STANDING_NOT_ALLOWED] = {HTTP_STATUS_FORBIDDEN, "account_not_allowed",
                                  "This account is not among those that the operator of this server allows"},
        [STANDING_SUSPENDED] = {HTTP_STATUS_FORBIDDEN, "account_suspended",
                                "The forge reports that this account may not sign in; ask its administrator"},
        [STANDING_INACTIVE] = {HTTP_STATUS_FORBIDDEN, "account_inactive",
                               "The forge reports that this account is not activated yet"},
        [STANDING_REFUSED] = {HTTP_STATUS_FORBIDDEN, "account_refused",
                              "The forge refuses this account for now; sign in there to see what it needs"},
        [STANDING_UNKNOWN] = {HTTP_STATUS_BAD_GATEWAY, "temporarily_unavailable",
                              "The forge could not confirm the sign-in; try again. The server's log has the cause"},
    };
    return &refusals[standing];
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

void upstream_ask_tokens(struct arena *arena, const struct engine *engine, struct str grant, struct str verifier,
                         answer_handler *on_answer, void *context)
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
    ask(arena, forge->http, request, on_answer, context);
}

bool upstream_read_tokens(struct arena *arena, const struct ask_answer *answer, struct forge_tokens *tokens)
{
    int64_t seconds = json_get_int(answer->json, "expires_in");
    /* Renewing halfway leaves a long call time to finish. */
    *tokens =
        (struct forge_tokens){json_get_str(answer->json, "access_token"), json_get_str(answer->json, "refresh_token"),
                              timestamp_now() + (seconds > 0 ? seconds : USUAL_TOKEN_SECONDS) / 2};
    if (answer->status == HTTP_STATUS_OK && tokens->access.len > 0 && str_is_word(tokens->access, "-._~+/="))
        return true;
    log_warn("the forge gave no OAuth token: %s, with the reason %s", answer->summary,
             quoted(arena, json_get_str(answer->json, "error_description")));
    return false;
}

struct vetting {
    struct arena *arena;
    const struct engine *engine;
    const char *token;
    struct person person;
    const char *const *organizations; /* those still to try, or NULL */
    void (*on_vetted)(void *context, const struct person *person);
    void *context;
};

static void get(struct vetting *vetting, const char *path, answer_handler *on_answer)
{
    ask_api(vetting->arena, upstream_forge(vetting->engine), vetting->token, path, on_answer, vetting);
}

static void conclude(struct vetting *vetting, enum standing standing)
{
    vetting->person.standing = standing;
    vetting->on_vetted(vetting->context, &vetting->person);
}

static void give_up(struct vetting *vetting, const struct ask_answer *answer)
{
    log_warn("the forge could not check an account: %s", answer->summary);
    conclude(vetting, STANDING_UNKNOWN);
}

static void try_organization(struct vetting *vetting);

/* Someone who is no member is sent to the public list, or told that there is no such organisation. */
static void on_membership(void *vetting, const struct ask_answer *answer)
{
    if (answer->status == HTTP_STATUS_NO_CONTENT)
        conclude(vetting, STANDING_GOOD);
    else if (answer->status >= HTTP_STATUS_MULTIPLE_CHOICES && answer->status <= HTTP_STATUS_NOT_FOUND)
        try_organization(vetting);
    else
        give_up(vetting, answer);
}

static void try_organization(struct vetting *vetting)
{
    if (!vetting->organizations || !*vetting->organizations) {
        conclude(vetting, STANDING_NOT_ALLOWED);
        return;
    }
    struct buf *path = arena_buf(vetting->arena);
    buf_add_cstr(path, "/orgs/");
    url_encode(path, str_of(*vetting->organizations++), "");
    buf_add_cstr(path, "/members/");
    url_encode(path, str_of(vetting->person.login), "");
    get(vetting, buf_cstr(path), on_membership);
}

static void apply_allow_lists(struct vetting *vetting)
{
    const struct oauth_config *settings = oauth_settings(vetting->engine);
    bool allowed = !settings->allow_users && !settings->allow_orgs;
    for (const char *const *user = settings->allow_users; user && *user; user++)
        allowed = allowed || str_is_nocase(str_of(vetting->person.login), *user);
    vetting->organizations = settings->allow_orgs;
    if (allowed)
        conclude(vetting, STANDING_GOOD);
    else
        try_organization(vetting);
}

static void on_user(void *context, const struct ask_answer *answer)
{
    struct vetting *vetting = context;
    struct str message = json_get_str(answer->json, "message");
    vetting->person =
        (struct person){.id = json_get_int(answer->json, "id"), .login = json_get_cstr(answer->json, "login")};
    if (answer->status == HTTP_STATUS_OK && vetting->person.id > 0 && vetting->person.login)
        apply_allow_lists(vetting);
    else if (answer->status == HTTP_STATUS_UNAUTHORIZED)
        conclude(vetting, STANDING_SIGNED_OUT);
    else if (answer->status == HTTP_STATUS_FORBIDDEN && message.len > 0)
        conclude(vetting, str_contains(message, "not activated") ? STANDING_INACTIVE
                          : str_contains(message, "prohibited")  ? STANDING_SUSPENDED
                                                                 : STANDING_REFUSED);
    else
        give_up(vetting, answer);
}

void upstream_vet(struct arena *arena, const struct engine *engine, struct str token,
                  void (*on_vetted)(void *context, const struct person *person), void *context)
{
    struct vetting *vetting = ARENA_NEW(arena, struct vetting);
    *vetting = (struct vetting){arena, engine, arena_cstr(arena, token), .on_vetted = on_vetted, .context = context};
    get(vetting, "/user", on_user);
}
