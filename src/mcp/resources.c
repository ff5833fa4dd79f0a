/* Resources and their templates. Reading one runs a tool, so policy holds as for any call. */
#include "mcp/resources.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/policy.h"
#include "engine/target.h"
#include "mcp/await.h"
#include "mcp/completion.h"
#include "mcp/feature.h"
#include "mcp/run.h"
#include "mcp/subscriptions.h"
#include "tools/resource_views.h"

#define MEDIA_TYPE "application/json"

struct resource {
    const char *uri, *name, *description;
    const char *tool; /* whose data it shows: it exists for a caller who may use that */
    bool of_repository;
    const char *arguments;   /* as JSON, beside those from the URI */
    const struct tool *view; /* runs in the tool's place, where that has no such reply */
};

static const struct resource resources[] = {
    {"forgejo://workspace", "workspace", "The checkout, its remotes and the forge connections", "get_server_info"},
    {"forgejo://repo", "repository", "The checkout's repository", "get_repository", true},
    {"forgejo://pr/{number}/checks", "pull request checks", "How a pull request's checks stand; number may be current",
     "pr_build_wait", true, "{\"timeout_secs\":0}"},
    {"forgejo://pr/{number}/comments", "pull request comments",
     "All that was said on a pull request; number may be current", "get_pull_request_context", true,
     .view = &tool_view_comments},
    {"forgejo://pr/{number}/comments/{kind}", "pull request comments of a kind",
     "kind is inline, comment, review or all", "get_pull_request_context", true, .view = &tool_view_comments},
    {"forgejo://prs/{state}/{author}", "pull requests by author",
     "state is open, closed, merged or all; author may be me", "list_pull_requests", true},
    {"forgejo://watch", "watch", "The pull requests that pr_watch is watching", "pr_watch", .view = &tool_view_watch},
    {"forgejo://watch/comments/{kind}", "comments on watched pull requests", "kind is inline, comment, review or all",
     "pr_watch", .view = &tool_view_watch_comments},
};

static const struct variable variables[] = {
    {"number", .argument = "index", VARIABLE_PULL, WORDS(CURRENT_PULL)},
    {"kind", .argument = "kind", VARIABLE_CHOICE, comment_kinds},
    {"state", .argument = "state", VARIABLE_CHOICE, WORDS("open", "closed", "merged", "all")},
    {"author", .argument = "poster", VARIABLE_NAME, WORDS("me")},
};

const struct variable *template_variable(struct str template, struct str name)
{
    for (bool any = str_starts(template, "forgejo://"); any && template.len > 0;) {
        str_cut(&template, '{');
        bool is_there = str_equal(str_cut(&template, '}'), name);
        for (size_t i = 0; is_there && i < COUNT_OF(variables); i++)
            if (str_is(name, variables[i].name))
                return &variables[i];
    }
    return NULL;
}

static bool is_allowed(const struct engine *engine, const struct caller *caller, const struct resource *resource)
{
    return !policy_tool_denial(engine, caller, engine_tool(engine, str_of(resource->tool)));
}

void resources_add_names(struct buf *out, const struct engine *engine, const struct caller *caller)
{
    for (const struct resource *resource = resources; resource < resources + COUNT_OF(resources); resource++)
        if (is_allowed(engine, caller, resource) && (!resource->of_repository || target_checkout(engine, caller)))
            buf_join(out, ", ", str_of(resource->uri));
}

static void write_list(struct mcp_request *request, bool templates)
{
    const struct engine *engine = request->server->engine;
    if (mcp_refuse_cursor(request))
        return;
    struct buf *out = mcp_result_open(request);
    json_open_at(out, templates ? "resourceTemplates" : "resources", '[');
    for (const struct resource *resource = resources; resource < resources + COUNT_OF(resources); resource++) {
        if (templates != (strchr(resource->uri, '{') != NULL) || !is_allowed(engine, request->caller, resource) ||
            (resource->of_repository && !target_remote(engine, request->caller)))
            continue;
        json_open(out, '{');
        json_put_cstr(out, templates ? "uriTemplate" : "uri", resource->uri);
        json_put_cstr(out, "name", resource->name);
        json_put_cstr(out, "description", resource->description);
        json_put_cstr(out, "mimeType", MEDIA_TYPE);
        json_close(out, '}');
    }
    json_close(out, ']');
    mcp_add_cache_fields(request, out, 0);
    mcp_result_close(request);
}

static void write_resources(struct mcp_request *request)
{
    write_list(request, false);
}

static void write_templates(struct mcp_request *request)
{
    write_list(request, true);
}

/* The tool's arguments, or NULL when the URI is not this resource's. */
static struct json *match(struct arena *arena, const struct resource *resource, struct str uri)
{
    struct json *arguments = json_parse(arena, str_of(resource->arguments ? resource->arguments : "{}"), NULL);
    for (struct str pattern = str_of(resource->uri); pattern.len > 0;) {
        struct str expected = str_cut(&pattern, '/'), given = url_decode(arena, str_cut(&uri, '/'), false);
        if (!str_take_prefix(&expected, "{")) {
            if (!str_equal(expected, given))
                return NULL;
            continue;
        }
        const struct variable *variable = template_variable(str_of(resource->uri), str_cut(&expected, '}'));
        if (!variable_accepts(variable, given))
            return NULL;
        if (variable->type != VARIABLE_PULL || !str_is(given, CURRENT_PULL))
            json_set(arguments, variable->argument, json_new_str(arena, given));
    }
    return uri.len == 0 ? arguments : NULL;
}

static void refuse(struct mcp_request *request, enum rpc_code code, struct str why)
{
    struct str uri = json_get_str(request->params, "uri");
    struct buf *data = arena_buf(request->arena);
    json_open(data, '{');
    json_put_text(data, "uri", uri);
    json_close(data, '}');
    mcp_fail(request, code, buf_cstr(data), "%s cannot be read. %.*s", quoted(request->arena, uri), STR_ARG(why));
}

static void on_reply(void *context, const struct reply *reply)
{
    struct mcp_request *request = context;
    if (reply->is_error) {
        refuse(request, RPC_INTERNAL_ERROR, buf_str(&reply->head));
        return;
    }
    struct buf *out = mcp_result_open(request);
    json_open_at(out, "contents", '[');
    json_open(out, '{');
    json_put(out, "uri", json_get(request->params, "uri"));
    json_put_cstr(out, "mimeType", MEDIA_TYPE);
    json_put_text(out, "text", buf_str(&reply->head));
    buf_add(out, STR("}]"));
    mcp_add_cache_fields(request, out, 0);
    mcp_result_close(request);
}

static void start_reading(struct mcp_request *request)
{
    struct engine *engine = request->server->engine;
    const char *why = "There is no such resource.";
    for (const struct resource *resource = resources; resource < resources + COUNT_OF(resources); resource++) {
        const struct json *arguments = match(request->arena, resource, json_get_str(request->params, "uri"));
        if (!arguments)
            continue;
        const struct tool *tool = engine_tool(engine, str_of(resource->tool));
        const char *denial = policy_tool_denial(engine, request->caller, tool);
        if (!denial && resource->of_repository && !target_remote(engine, request->caller))
            denial = "the server is not running in a checkout of a repository on a known forge";
        if (denial) {
            why = arena_printf(request->arena, "It shows the data of %s, and %s.", tool->name, denial);
            break;
        }
        mcp_run_tool(request, resource->view ? resource->view : tool, arguments,
                     (struct invocation_observer){on_reply});
        return;
    }
    refuse(request, mcp_is_modern(request) ? RPC_INVALID_PARAMS : RPC_RESOURCE_NOT_FOUND, str_of(why));
}

static void list_resources(struct mcp_request *request)
{
    mcp_await_workspace(request, write_resources);
}

static void list_templates(struct mcp_request *request)
{
    mcp_await_workspace(request, write_templates);
}

static void read_resource(struct mcp_request *request)
{
    mcp_await_workspace(request, start_reading);
}

static void add_capabilities(const struct mcp_request *request, struct buf *out)
{
    subscriptions_add_capability(request, out, "resources");
}

static const struct mcp_method methods[] = {
    {"resources/list", list_resources},
    {"resources/templates/list", list_templates},
    {"resources/read", read_resource, .name_key = "uri"},
    {0},
};

const struct mcp_feature feature_resources = {methods, add_capabilities};
