/* The account page, and the pages that its forms lead to. The second click of a double click may land on one of those.
 * So the buttons that lead there are at the right, and those pages have only a link, at the left. */
#include "auth/oauth/display_name.h"
#include "auth/oauth/grants.h"
#include "auth/pages/html.h"
#include "auth/pages/pages.h"
#include "config/clients.h"

static const struct {
    const char *days, *title;
} lifetimes[] = {{"7", "7 days"}, {"30", "30 days"}, {"90", "90 days"}, {"365", "1 year"}};

static const char *own_url(const struct oauth_request *request, const char *path)
{
    return oauth_url(request->arena, request->engine, path);
}

/* An earlier release stored names as they were given. */
static const char *shown_name(const struct oauth_request *request, struct str name)
{
    return name_for_display(request->arena, name, "Unnamed");
}

void page_welcome(struct oauth_request *request)
{
    struct buf *out = arena_buf(request->arena);
    if (json_get(request->query, "signed-out")) {
        buf_add_cstr(out, "<section><h1>You are signed out of this page</h1><p><b>This did not sign you out at ");
        html_forge_link(out, request);
        buf_add_cstr(out,
                     ".</b> If you share this browser, sign out there too, or the next person can get back in as you."
                     "</p><p>Your connected apps and personal tokens keep working until you revoke them.</p>");
    } else {
        html(out,
             "<section><h1>{}</h1><p>Sign in to see which apps act as you, and to make personal tokens for the clients "
             "that need one.</p>",
             json_get(request->query, "cancelled") ? "The sign-in was cancelled" : "Your account");
        html_forge_scopes_note(out, request);
    }
    html(out, "<div class=\"buttons\"><a class=\"button primary\" href=\"{}\">Sign in at {}</a></div></section>",
         own_url(request, "/account/sign-in"), forge_host(request));
    page_send(request, HTTP_STATUS_OK, PAGE_NARROW, "Sign in", out);
}

static void open_form(const struct oauth_request *request, struct buf *out, const char *action)
{
    html_open_form(out, request->arena, own_url(request, "/account"), oauth_cookie(request, SESSION_COOKIE));
    html(out, "<input type=\"hidden\" name=\"action\" value=\"{}\">", action);
}

static void add_grant(const struct oauth_request *request, struct buf *out, const struct json *grant)
{
    const char *name = shown_name(request, json_get_str(grant, "name"));
    html(out, "<li><div><b><bdi>{}</bdi></b> ", name);
    html_grant_details(out, request->arena, grant);
    buf_add_cstr(out, "</div>");
    open_form(request, out, "revoke");
    html(out, "<button class=\"danger\" name=\"id\" value=\"{}\" aria-label=\"Revoke {}\">Revoke</button></form></li>",
         json_get_str(grant, "id").data, name);
}

static void add_grants(const struct oauth_request *request, struct buf *out, const struct json *grants)
{
    buf_add_cstr(out, grants->count > 0 ? "<ul>" : "<ul><li class=\"quiet\">None yet.</li>");
    json_each (grant, grants)
        add_grant(request, out, grant);
    buf_add_cstr(out, "</ul></section>");
}

static bool is_faulty(const struct field_error *error, const char *field)
{
    return error && strcmp(error->field, field) == 0;
}

/* Ends the start tag of a field. A faulty one takes the focus, which also scrolls to it. */
static void end_field_tag(struct buf *out, const struct field_error *error, const char *field)
{
    buf_add_cstr(out, is_faulty(error, field) ? " aria-invalid=\"true\" aria-describedby=\"error\" autofocus>" : ">");
}

static void add_error(struct buf *out, const struct field_error *error, const char *field)
{
    if (is_faulty(error, field))
        html(out, "<p class=\"error\" id=\"error\" role=\"alert\">{}</p>", error->message);
}

static void add_token_form(const struct oauth_request *request, struct buf *out, const struct field_error *error)
{
    const char *days = json_get_cstr(request->form, "days");
    enum tier access = TIER_WRITE;
    token_scope_parse(oauth_field(request, "access"), &access);
    buf_add_cstr(out, "<section><h2>New token</h2>");
    open_form(request, out, "create");
    html(
        out,
        "<input type=\"hidden\" name=\"nonce\" value=\"{}\"><div class=\"fields\"><div><label>Name<input name=\"name\" "
        "value=\"{}\" required placeholder=\"Work laptop\" autocomplete=\"off\"",
        token_generate(request->arena, ""), oauth_field(request, "name").data);
    end_field_tag(out, error, "name");
    buf_add_cstr(out, "</label>");
    add_error(out, error, "name");
    buf_add_cstr(out, "</div><div><label>Expires in<select name=\"days\"");
    end_field_tag(out, error, "days");
    for (size_t i = 0; i < COUNT_OF(lifetimes); i++)
        html(out, "<option value=\"{}\"{}>{}</option>", lifetimes[i].days,
             strcmp(lifetimes[i].days, days ? days : "90") == 0 ? " selected" : "", lifetimes[i].title);
    buf_add_cstr(out, "</select></label>");
    add_error(out, error, "days");
    buf_add_cstr(out, "</div></div>");
    html_access_choice(out, MIN(oauth_top_tier(request->engine), TIER_WRITE), access);
    add_error(out, error, "access");
    buf_add_cstr(out,
                 "<div class=\"buttons right\"><button class=\"primary\">Create token</button></div></form></section>");
}

void page_account(struct oauth_request *request, enum account_status status, const struct json *apps,
                  const struct json *tokens, const struct field_error *error)
{
    const struct oauth_error *refusal = status == ACCOUNT_OK ? NULL : account_refusal(status);
    struct buf *out = arena_buf(request->arena);
    html(out, "<div class=\"title\"><h1>Signed in as {}</h1>", json_get_cstr(request->grant, "login"));
    open_form(request, out, "sign-out");
    buf_add_cstr(out, "<button>Sign out</button></form></div>");
    if (refusal)
        html(out,
             "<p class=\"alert\" role=\"alert\">{}. {}You can still revoke apps and tokens. <small>Error code: "
             "<code>{}</code></small></p>",
             refusal->message, request->form ? "No token was made. " : "", refusal->code);
    html(out,
         "<section><h2>Connected apps</h2><p class=\"quiet\">To connect one, give it the address <code>{}</code></p>",
         own_url(request, "/mcp"));
    add_grants(request, out, apps);
    buf_add_cstr(out, "<section><h2>Personal tokens</h2><p class=\"quiet\">For clients that send a fixed header. A "
                      "token acts as you.</p>");
    add_grants(request, out, tokens);
    if (status == ACCOUNT_OK || status == ACCOUNT_UNKNOWN)
        add_token_form(request, out, error);
    /* A proxy may put its own page in the place of a 502, so a silent forge gets 200. */
    int http_status = error                                  ? HTTP_STATUS_BAD_REQUEST
                      : refusal && status != ACCOUNT_UNKNOWN ? HTTP_STATUS_FORBIDDEN
                                                             : HTTP_STATUS_OK;
    page_send(request, http_status, PAGE_WIDE, "Your account", out);
}

static void send_result(struct oauth_request *request, struct buf *out, const char *title)
{
    html(out, "<div class=\"buttons\"><a class=\"button primary\" href=\"{}\">Done</a></div>",
         own_url(request, "/account"));
    page_send(request, HTTP_STATUS_OK, PAGE_WIDE, title, out);
}

void page_revoked(struct oauth_request *request, struct str name)
{
    struct buf *out = arena_buf(request->arena);
    html(out, "<section><h1>Revoked <bdi>{}</bdi></h1><p>It can no longer act as you.</p></section>",
         shown_name(request, name));
    send_result(request, out, "Revoked");
}

/* The entries are text areas because a keyboard can select the text of nothing else. */
static void add_client_entries(const struct oauth_request *request, struct buf *out, const char *secret)
{
    struct arena *arena = request->arena;
    buf_add_cstr(out, "<section><h2>Ready to paste</h2>"
                      "<p class=\"quiet\">Each entry holds the token, so keep it out of files that you commit.</p>");
    for (const struct mcp_client *client = mcp_clients; client->name; client++) {
        if (client->syntax == CLIENT_HOSTED)
            continue;
        struct buf *entry = arena_buf(arena);
        client_add_entry(arena, entry, client,
                         &(struct client_target){.url = own_url(request, "/mcp"), .token = secret});
        html(out,
             "<details{}><summary>{}</summary><small>In {}</small>"
             "<textarea readonly rows=\"12\" aria-label=\"Entry for {}\">{}</textarea></details>",
             client == mcp_clients ? " open" : "", client->title, client->place, client->title, buf_cstr(entry));
    }
    buf_add_cstr(out, "</section>");
}

void page_new_token(struct oauth_request *request, const struct json *token, const char *secret)
{
    struct buf *out = arena_buf(request->arena);
    html(out, "<section><h1>Your token <bdi>{}</bdi></h1><p>", shown_name(request, json_get_str(token, "name")));
    html_grant_details(out, request->arena, token);
    if (secret) {
        html(out,
             "</p><p>Copy it now: it is not shown again.</p>"
             "<textarea class=\"secret\" readonly autofocus rows=\"3\" aria-label=\"Token\" id=\"token\">{}</textarea>"
             "<small>With the keyboard, press Ctrl+A and then Ctrl+C, or ⌘A and ⌘C.</small></section>",
             secret);
        add_client_entries(request, out, secret);
    } else {
        buf_add_cstr(out, "</p><p>The token works, and was shown only once. If you did not copy it, revoke it and make "
                          "another.</p></section>");
    }
    send_result(request, out, "Your new token");
}
