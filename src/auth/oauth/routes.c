#include "auth/oauth/request.h"
#include "auth/oauth/syntax.h"
#include "auth/pages/pages.h"

#define MAX_BODY (16 * KIB)

enum route_flag {
    TAKES_GET = 1,
    TAKES_FORM = 2,
    TAKES_JSON = 4,
    IS_PAGE = 8,
    IS_WELL_KNOWN = 16, /* the path of the issuer or the resource may follow */
};

static const struct oauth_route {
    const char *path;
    unsigned flags;
    void (*serve)(struct oauth_request *request);
} routes[] = {
    {"/.well-known/oauth-protected-resource", TAKES_GET | IS_WELL_KNOWN, endpoint_resource_metadata},
    {"/.well-known/oauth-authorization-server", TAKES_GET | IS_WELL_KNOWN, endpoint_server_metadata},
    {"/oauth/register", TAKES_JSON, endpoint_register},
    {"/oauth/authorize", TAKES_GET | TAKES_FORM | IS_PAGE, endpoint_authorize},
    {"/oauth/callback", TAKES_GET | IS_PAGE, endpoint_callback},
    {"/oauth/continue", TAKES_GET | TAKES_FORM | IS_PAGE, endpoint_continue},
    {"/oauth/token", TAKES_FORM, endpoint_token},
    {"/oauth/revoke", TAKES_FORM, endpoint_revoke},
    {"/", TAKES_GET | IS_PAGE, endpoint_account},
    {"/account", TAKES_GET | TAKES_FORM | IS_PAGE, endpoint_account},
    {"/account/sign-in", TAKES_GET | IS_PAGE, endpoint_sign_in},
};

struct routed_request {
    struct oauth_request request;
    const struct oauth_route *route;
};

static const struct oauth_route *find_route(const struct url *public_url, struct str path)
{
    for (const struct oauth_route *route = routes; route < routes + COUNT_OF(routes); route++) {
        struct str rest = path;
        if (!str_take_prefix(&rest, route->path))
            continue;
        if (route->flags & IS_WELL_KNOWN) {
            str_take_prefix(&rest, public_url->target);
            str_take_prefix(&rest, "/mcp");
        }
        if (rest.len == 0 || str_is(rest, "/"))
            return route;
    }
    return NULL;
}

static void on_body(void *context, struct server_exchange *exchange)
{
    struct routed_request *routed = context;
    struct oauth_request *request = &routed->request;
    struct str body = buf_str(&exchange->request->body);
    bool is_json = routed->route->flags & TAKES_JSON;
    request->form = is_json ? json_parse(request->arena, body, NULL) : form_parse(request->arena, body);
    if (!json_is(request->form, JSON_OBJECT))
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_request",
                   is_json ? "The body must be a JSON object" : "The body must be a form, with each parameter once");
    else if (oauth_check_config(request))
        routed->route->serve(request);
}

static bool is_from_browser(const struct http_incoming *incoming)
{
    return incoming->method == HTTP_GET && str_starts(http_header(&incoming->headers, "accept"), "text/html");
}

bool oauth_show_address_page(struct auth *auth, struct server_exchange *exchange, int status)
{
    if (!is_from_browser(exchange->request) || (status != HTTP_STATUS_NOT_FOUND && status != HTTP_STATUS_UNAUTHORIZED))
        return false;
    page_addresses(&(struct oauth_request){auth, auth->engine, exchange, &exchange->arena, true}, status);
    return true;
}

bool oauth_route(struct auth *auth, struct server_exchange *exchange)
{
    const struct http_incoming *incoming = exchange->request;
    const struct oauth_route *route = find_route(auth_config(auth)->public_url, incoming->path);
    if (!route)
        return false;
    struct arena *arena = &exchange->arena;
    struct routed_request *routed =
        ARENA_MAKE(arena, struct routed_request,
                   {auth, auth_hold_engine(auth, arena), exchange, arena,
                    (route->flags & IS_PAGE) || is_from_browser(incoming), form_parse(arena, incoming->query)},
                   route);
    /* With no-referrer, browsers would send our own forms with "Origin: null". */
    http_add_header(exchange, "Referrer-Policy", "same-origin");
    bool gets = route->flags & TAKES_GET, posts = route->flags & (TAKES_FORM | TAKES_JSON);
    if (!routed->request.query) {
        oauth_fail(&routed->request, HTTP_STATUS_BAD_REQUEST, "invalid_request",
                   "The query is malformed, or repeats a parameter");
    } else if (gets && incoming->method == HTTP_GET) {
        route->serve(&routed->request);
    } else if (posts && incoming->method == HTTP_POST) {
        http_read_body(exchange, MAX_BODY, on_body, routed);
    } else {
        http_add_header(exchange, "Allow", !posts ? "GET" : gets ? "GET, POST" : "POST");
        oauth_fail(&routed->request, HTTP_STATUS_METHOD_NOT_ALLOWED, "invalid_request",
                   "This path does not take that method");
    }
    return true;
}
