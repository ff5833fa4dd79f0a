#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/html.h"
#include "auth/pages/pages.h"
#include "base/timestamp.h"
#include "config/clients.h"

static const char *own_url(const struct oauth_request *request, const char *path)
{
    return oauth_url(request->arena, request->engine, path);
}

void page_welcome(struct oauth_request *request)
{
    struct buf *out = arena_buf(request->arena);
    html(out,
         "<section><h1>Your account</h1><p>See which apps act as you, and make personal tokens for the clients "
         "that need one.</p><div class=\"buttons\"><a class=\"button primary\" href=\"{}\">Sign in at "
         "{}</a></div></section>",
         own_url(request, "/account/sign-in"), forge_host(request));
    page_send(request, HTTP_STATUS_OK, PAGE_NARROW, "Sign in", out);
}

static void open_form(const struct oauth_request *request, struct buf *out, const char *action)
{
    html(out,
         "<form method=\"post\" action=\"{}\"><input type=\"hidden\" name=\"csrf\" value=\"{}\">"
         "<input type=\"hidden\" name=\"action\" value=\"{}\">",
         own_url(request, "/account"), csrf_token(request->arena, oauth_cookie(request, SESSION_COOKIE)), action);
}

static const char *date_of(struct arena *arena, int64_t time)
{
    return arena_printf(arena, "%.10s", timestamp_format(arena, time));
}

static const char *last_use(struct arena *arena, int64_t time)
{
    if (time == 0)
        return "Never used";
    return arena_printf(arena, "Last used %s %.5s UTC", date_of(arena, time),
                        strchr(timestamp_format(arena, time), 'T') + 1);
}

static void add_grant(const struct oauth_request *request, struct buf *out, const struct json *grant)
{
    struct arena *arena = request->arena;
    const char *name = json_get_cstr(grant, "name"),
               *place = redirect_parse(arena, json_get_str(grant, "redirect_uri")).place;
    html(out, "<li><div><b><bdi>{}</bdi></b> <span class=\"badge {}\">{}</span><small>", name,
         tier_names[grant_tier(grant)], access_title(grant_tier(grant)));
    if (place)
        html(out, "<span>{}</span> <span>Connected {}</span>", place, date_of(arena, json_get_int(grant, "created")));
    else
        html(out, "<span>Expires {}</span>", date_of(arena, json_get_int(grant, "expires")));
    html(out, " <span>{}</span></small></div>", last_use(arena, json_get_int(grant, "last_used")));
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

static void add_token_form(const struct oauth_request *request, struct buf *out)
{
    enum tier top = oauth_top_tier(request->engine);
    buf_add_cstr(out, "<section><h2>New token</h2>");
    open_form(request, out, "create");
    html(out,
         "<div class=\"fields\"><label>Name<input name=\"name\" required maxlength=\"{}\" placeholder=\"Work laptop\" "
         "autocomplete=\"off\"></label><label>Expires in<select name=\"days\"><option value=\"7\">7 days</option>"
         "<option value=\"30\">30 days</option><option value=\"90\" selected>90 days</option>"
         "<option value=\"365\">1 year</option></select></label></div>",
         arena_printf(request->arena, "%d", NAME_MAX_BYTES));
    html_access_choice(out, MIN(top, TIER_WRITE));
    buf_add_cstr(out, "<div class=\"buttons\"><button class=\"primary\">Create token</button></div></form></section>");
}

void page_account(struct oauth_request *request, const struct json *apps, const struct json *tokens, const char *error)
{
    struct buf *out = arena_buf(request->arena);
    html(out, "<div class=\"title\"><h1>Signed in as {}</h1>", json_get_cstr(request->grant, "login"));
    open_form(request, out, "sign-out");
    buf_add_cstr(out, "<button>Sign out</button></form></div>");
    if (error)
        html(out, "<p class=\"alert\" role=\"alert\">{}</p>", error);
    html(out,
         "<section><h2>Connected apps</h2><p class=\"quiet\">To connect one, give it the address <code>{}</code></p>",
         own_url(request, "/mcp"));
    add_grants(request, out, apps);
    buf_add_cstr(out, "<section><h2>Personal tokens</h2><p class=\"quiet\">For clients that send a fixed header. A "
                      "token acts as you.</p>");
    add_grants(request, out, tokens);
    add_token_form(request, out);
    page_send(request, error ? HTTP_STATUS_BAD_REQUEST : HTTP_STATUS_OK, PAGE_WIDE, "Your account", out);
}

void page_new_token(struct oauth_request *request, struct str name, const char *secret)
{
    struct arena *arena = request->arena;
    struct buf *out = arena_buf(arena);
    html(out,
         "<section><h1>Your token <bdi>{}</bdi></h1><p>Copy it now: it is not shown again.</p>"
         "<pre class=\"secret\" id=\"token\">{}</pre></section><section><h2>Ready to paste</h2>"
         "<p class=\"quiet\">Each entry holds the token, so keep it out of files that you commit.</p>",
         arena_cstr(arena, name), secret);
    for (const struct mcp_client *client = mcp_clients; client->name; client++) {
        if (client->syntax == CLIENT_HOSTED)
            continue;
        struct buf *entry = arena_buf(arena);
        client_add_entry(arena, entry, client,
                         &(struct client_target){.url = own_url(request, "/mcp"), .token = secret});
        html(out, "<details{}><summary>{}</summary><small>In {}</small><pre>{}</pre></details>",
             client == mcp_clients ? " open" : "", client->title, client->place, buf_cstr(entry));
    }
    html(out, "</section><div class=\"buttons\"><a class=\"button primary\" href=\"{}\">Done</a></div>",
         own_url(request, "/account"));
    page_send(request, HTTP_STATUS_OK, PAGE_WIDE, "Your new token", out);
}
