#include "auth/pages/html.h"

#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/pages.h"
#include "base/timestamp.h"
#include "base/version.h"
#include "crypto/crypto.h"
#include "forge/forge.h"

static const struct {
    const char *title, *meaning;
} accesses[] = {
    [TIER_READ] = {"Read only", "See the code, issues, pull requests and CI that you can see."},
    [TIER_WRITE] = {"Read and write", "Also open issues and pull requests, comment, review and commit."},
    [TIER_ELEVATED] = {"Elevated",
                       "Also merge, and create, change or delete repositories. Some of this cannot be undone."},
};

void html_fill(struct buf *out, const char *markup, const char *const *texts)
{
    for (const char *slot; (slot = strstr(markup, "{}")); markup = slot + 2) {
        buf_add(out, (struct str){markup, (size_t)(slot - markup)});
        for (const char *text = *texts++; text && *text; text++)
            if (strchr("&<>\"'", *text))
                buf_printf(out, "&#%d;", *text);
            else
                buf_add_char(out, *text);
    }
    buf_add_cstr(out, markup);
}

static const char *content_policy(struct arena *arena, enum page_kind kind)
{
    unsigned char digest[SHA256_SIZE];
    struct buf *policy = arena_buf(arena);
    crypto_sha256(str_of(page_style), digest);
    buf_add_cstr(policy, "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; style-src 'sha256-");
    base64_encode(policy, (struct str){(const char *)digest, sizeof digest});
    buf_add_cstr(policy, kind == PAGE_LEAVING ? "'" : "'; form-action 'self'");
    return buf_cstr(policy);
}

void page_send(struct oauth_request *request, int status, enum page_kind kind, const char *title,
               const struct buf *content)
{
    struct buf *out = arena_buf(request->arena);
    html(out,
         "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">"
         "<title>{} · " PROGRAM_NAME "</title><style>",
         title);
    buf_add_cstr(out, page_style);
    html(out, "</style></head><body class=\"{}\"><header><b>" PROGRAM_NAME "</b><span>for {}</span></header><main>",
         kind == PAGE_WIDE ? "wide" : "narrow", forge_host(request));
    buf_add(out, buf_str(content));
    buf_add_cstr(out, "</main></body></html>\n");
    http_add_header(request->exchange, "Content-Security-Policy", content_policy(request->arena, kind));
    http_add_header(request->exchange, "X-Frame-Options", "DENY");
    http_respond(request->exchange, status, "text/html; charset=utf-8", buf_str(out));
}

const char *forge_host(const struct oauth_request *request)
{
    return upstream_forge(request->engine)->connection->base.authority;
}

void html_forge_link(struct buf *out, const struct oauth_request *request)
{
    html(out, "<a href=\"{}/\" target=\"_blank\" rel=\"noopener\">{}</a>",
         url_text(request->arena, &upstream_forge(request->engine)->connection->base), forge_host(request));
}

void html_forge_scopes_note(struct buf *out, const struct oauth_request *request)
{
    html(out,
         "<p class=\"quiet\">The first time, {} asks you to give this server write scopes, even for “Read only”. "
         "It keeps one grant for all your apps, and this server holds each app to what you choose for it.</p>",
         forge_host(request));
}

void html_open_form(struct buf *out, struct arena *arena, const char *action, struct str cookie)
{
    buf_add_cstr(out, "<form method=\"post\"");
    if (action)
        html(out, " action=\"{}\"", action);
    html(out, "><input type=\"hidden\" name=\"csrf\" value=\"{}\">", csrf_token(arena, cookie));
}

static const char *minute_of(struct arena *arena, int64_t time)
{
    const char *text = timestamp_format(arena, time);
    return arena_printf(arena, "%.10s %.5s UTC", text, strchr(text, 'T') + 1);
}

void html_grant_details(struct buf *out, struct arena *arena, const struct json *grant)
{
    const char *place = redirect_parse(arena, json_get_str(grant, "redirect_uri")).place;
    int64_t used = json_get_int(grant, "last_used");
    html(out, "<span class=\"badge {}\">{}</span><small class=\"details\">", tier_names[grant_tier(grant)],
         access_title(grant_tier(grant)));
    if (place)
        html(out, "<span>{}</span> <span>Connected {}</span>", place, minute_of(arena, json_get_int(grant, "created")));
    else
        html(out, "<span>Expires {}</span>", minute_of(arena, json_get_int(grant, "expires")));
    html(out, " <span>{}</span></small>",
         used ? arena_printf(arena, "Last used %s", minute_of(arena, used)) : "Never used");
}

const char *access_title(enum tier tier)
{
    return accesses[tier].title;
}

void html_access_choice(struct buf *out, enum tier most, enum tier checked)
{
    buf_add_cstr(out, "<fieldset><legend>Access</legend>");
    for (enum tier tier = TIER_READ; tier <= most; tier++)
        html(out,
             "<label class=\"choice {}\"><input type=\"radio\" name=\"access\" value=\"{}\"{}>"
             "<span><b>{}</b><small>{}</small></span></label>",
             tier_names[tier], tier_names[tier], tier == MIN(most, checked) ? " checked" : "", accesses[tier].title,
             accesses[tier].meaning);
    buf_add_cstr(out, "</fieldset>");
}

void page_refusal(struct oauth_request *request, const struct oauth_error *refusal)
{
    struct buf *out = arena_buf(request->arena);
    html(out,
         "<section><h1>That did not work</h1><p>{}.</p><p class=\"quiet\">Error code: <code>{}</code></p>"
         "<p><a href=\"{}\">Go to your account</a></p></section>",
         refusal->message, refusal->code, oauth_url(request->arena, request->engine, "/account"));
    page_send(request, refusal->status, PAGE_NARROW, "That did not work", out);
}

void page_addresses(struct oauth_request *request, int status)
{
    struct buf *out = arena_buf(request->arena);
    const char *title = status == HTTP_STATUS_NOT_FOUND ? "There is no page here" : "This address is for programs";
    html(out,
         "<section><h1>{}</h1><p>To connect an app, give it the address <code>{}</code></p>"
         "<p><a href=\"{}\">Go to your account</a></p></section>",
         title, oauth_url(request->arena, request->engine, "/mcp"),
         oauth_url(request->arena, request->engine, "/account"));
    page_send(request, status, PAGE_NARROW, title, out);
}
