#include "auth/oauth/syntax.h"
#include "auth/pages/html.h"
#include "auth/pages/pages.h"

void page_consent(struct oauth_request *request, const struct oauth_client *client, struct str redirect_uri,
                  enum tier most)
{
    struct arena *arena = request->arena;
    struct buf *out = arena_buf(arena);
    struct redirect redirect = redirect_parse(arena, redirect_uri);
    html(out,
         "<section><h1>Connect <bdi>{}</bdi>?</h1><p>This app asks to act as you on <b>{}</b>.</p>"
         "<div class=\"destination\"><small>Access goes to{}</small><b>{}</b>",
         arena_cstr(arena, client->name), forge_host(request),
         redirect.kind == REDIRECT_WEB ? "" : " a program on this device, at", redirect.place);
    if (client->publisher)
        html(out, "<small>The app’s name is published by {}.", client->publisher);
    else
        buf_add_cstr(out, "<small>The app chose its own name.");
    buf_add_cstr(out, " Go on only if you started this yourself, and expect that address.</small></div>");
    /* With no action, the form goes to this same URL, whose query is then checked again. */
    html_open_form(out, arena, NULL, oauth_browser_id(request));
    /* Elevated access is never preselected. */
    html_access_choice(out, most, TIER_WRITE);
    html_forge_scopes_note(out, request);
    html(out,
         "<div class=\"buttons\"><button class=\"primary\" name=\"decision\" value=\"allow\">Allow and sign in</button>"
         "<button name=\"decision\" value=\"deny\">Deny</button></div></form></section>"
         "<p class=\"quiet foot\">You can revoke this at any time on <a href=\"{}\">your account page</a>.</p>",
         oauth_url(arena, request->engine, "/account"));
    page_send(request, HTTP_STATUS_OK, PAGE_LEAVING, "Connect an app", out);
}
