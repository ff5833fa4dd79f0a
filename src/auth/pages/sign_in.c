/* The pages between the forge and the end of a sign-in. Their forms post to the page's own URL. */
#include "auth/oauth/syntax.h"
#include "auth/pages/html.h"
#include "auth/pages/pages.h"

static struct buf *begin_page(struct oauth_request *request, const char *title)
{
    struct buf *out = arena_buf(request->arena);
    html(out, "<section><h1>{}</h1>", title);
    html_open_form(out, request->arena, NULL, oauth_browser_id(request));
    return out;
}

static void add_button(struct buf *out, const char *class, const char *decision, const char *label)
{
    html(out, "<button class=\"{}\" name=\"decision\" value=\"{}\">{}</button>", class, decision, label);
}

/* Adds the way back as the last of the buttons. */
static void end_page(struct oauth_request *request, struct buf *out, int status, const char *title,
                     const struct authorization *app)
{
    add_button(out, "", "cancel", app ? "Back to the app" : "Cancel");
    buf_add_cstr(out, "</div></form></section>");
    page_send(request, status, PAGE_LEAVING, title, out);
}

static void add_earlier_grants(struct buf *out, struct arena *arena, const struct json *earlier)
{
    html(out,
         "<label class=\"choice\"><input type=\"checkbox\" name=\"replace\" checked><span><b>Replace its earlier {}</b>"
         "<small>Untick this to keep using the app on another device.</small>",
         earlier->count > 1 ? "connections" : "connection");
    json_each (grant, earlier)
        html_grant_details(out, arena, grant);
    buf_add_cstr(out, "</span></label>");
}

void page_confirm_account(struct oauth_request *request, const struct authorization *app, const char *login,
                          const struct json *earlier)
{
    struct arena *arena = request->arena;
    struct buf *out = begin_page(request, arena_printf(arena, "Continue as %s?", login));
    html(out, "<input type=\"hidden\" name=\"login\" value=\"{}\"><p>This browser is signed in at {} as <b>{}</b>.</p>",
         login, forge_host(request), login);
    if (app)
        html(out, "<div class=\"destination\"><small>“{}” access goes to <bdi>{}</bdi>, at</small><b>{}</b></div>",
             access_title(app->scope), arena_cstr(arena, app->name), redirect_parse(arena, app->redirect_uri).place);
    if (json_first(earlier))
        add_earlier_grants(out, arena, earlier);
    buf_add_cstr(out, "<div class=\"buttons stacked\">");
    add_button(out, "primary", "continue", arena_printf(arena, "Continue as %s", login));
    add_button(out, "", "switch", "Use another account");
    end_page(request, out, HTTP_STATUS_OK, "Confirm your account", app);
}

void page_switch_account(struct oauth_request *request, const struct authorization *app, const char *login)
{
    const char *title = "Use another account";
    struct buf *out = begin_page(request, title);
    buf_add_cstr(
        out, "<p>The forge decides who is signed in, and this server cannot sign anyone out there.</p><ol><li>Open ");
    html_forge_link(out, request);
    html(out,
         " in a new tab, and sign {} out.</li><li>Come back to this tab, and sign in again.</li></ol>"
         "<div class=\"buttons stacked\">",
         login ? login : "the current account");
    add_button(out, "primary", "retry", "Sign in again");
    end_page(request, out, HTTP_STATUS_OK, title, app);
}

static void add_error(struct buf *out, const char *code, const char *message)
{
    html(out, "<p>{}.</p><p class=\"quiet\">Error code: <code>{}</code></p><div class=\"buttons stacked\">", message,
         code);
}

void page_sign_in_failed(struct oauth_request *request, const struct authorization *app, const char *login,
                         const char *code, const char *message)
{
    const struct oauth_error *outage = account_refusal(ACCOUNT_UNKNOWN);
    bool is_outage = strcmp(code, outage->code) == 0, is_about_account = login && !is_outage;
    const char *title =
        is_about_account ? arena_printf(request->arena, "%s cannot use this server", login) : "You are not signed in";
    struct buf *out = begin_page(request, title);
    add_error(out, code, message);
    if (!is_about_account)
        add_button(out, "primary", "retry", "Try again");
    if (!is_outage)
        add_button(out, is_about_account ? "primary" : "", "switch", "Use another account");
    end_page(request, out, is_outage ? outage->status : HTTP_STATUS_FORBIDDEN, title, app);
}

void page_sign_in_expired(struct oauth_request *request, const struct authorization *app)
{
    const char *title = "This sign-in is over";
    struct buf *out = begin_page(request, title);
    add_error(out, "invalid_state", "It was cancelled, or took too long. Go back, and start it again");
    end_page(request, out, HTTP_STATUS_BAD_REQUEST, title, app);
}
