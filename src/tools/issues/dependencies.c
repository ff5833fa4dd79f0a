/* Dependencies between issues. */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/access.h"
#include "ops/params.h"
#include "tools/catalog.h"

struct dependency {
    struct str owner, repo;
    int64_t index;
    const char *repository, *name; /* "owner/repo" and "owner/repo#12" */
    struct rows existing;
    struct response response;
};

/* Reads "12", "#12" or "owner/repo#12". */
static bool parse_dependency(struct call *call, struct dependency *dependency)
{
    struct str number = arg_str(call, "depends_on");
    struct str repo = str_contains(number, "#") ? str_cut(&number, '#') : STR("");
    dependency->repo = repo.len > 0 ? repo : str_of(call_repository(call));
    dependency->repository = arena_cstr(call->arena, dependency->repo);
    dependency->owner = str_cut(&dependency->repo, '/');
    dependency->name = arena_printf(call->arena, "%s#%.*s", dependency->repository, STR_ARG(number));
    return str_to_int(number, &dependency->index) && dependency->index > 0 &&
           !check_forge_name(call->arena, &dependency->owner) && !check_forge_name(call->arena, &dependency->repo);
}

static bool is_adding(const struct call *call)
{
    return call->tool->endpoint == ENDPOINT_ADD_DEPENDENCY;
}

static bool is_issue(const struct dependency *dependency, struct str repository, int64_t index)
{
    return index == dependency->index && str_is_nocase(repository, dependency->repository);
}

static struct next answer_dependency(struct call *call)
{
    const struct dependency *dependency = STATE_OF(call, struct dependency);
    const struct outcome *outcome = &dependency->response.outcome;
    if (outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR && is_adding(call))
        return call_fail(call,
                         "The forge fails like this when %s already depends on issue %s, which would make a circle. %s",
                         dependency->name, arg_cstr(call, "index"), outcome->error);
    if (outcome->error)
        return call_fail_with(call, outcome);
    struct buf *out = reply_open(call);
    json_put(out, "number", arg(call, "index"));
    json_put_cstr(out, is_adding(call) ? "depends_on" : "removed", dependency->name);
    return reply_close(call);
}

/* Adding one twice, or removing one that is not there, gets a 500 without a reason. */
static struct next send_dependency(struct call *call)
{
    struct dependency *dependency = STATE_OF(call, struct dependency);
    bool exists = false;
    json_each (row, dependency->existing.json)
        exists |= is_issue(dependency, json_get_str(row, "repository"), json_get_int(row, "number"));
    if (exists && is_adding(call))
        return then(answer_dependency);
    if (!exists && !is_adding(call))
        return call_fail(call, "Issue %s does not depend on %s. See list_issue_dependencies.", arg_cstr(call, "index"),
                         dependency->name);
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put_str(body, "owner", dependency->owner);
    json_put_str(body, "repo", dependency->repo);
    json_put_int(body, "index", dependency->index);
    json_close(body, '}');
    call_fetch(
        call,
        &(struct request){call->tool->endpoint, .body = buf_str(body), .subject = dependency->name, .optional = true},
        &dependency->response);
    return then(answer_dependency);
}

static struct next change_dependency(struct call *call)
{
    struct dependency *dependency = CALL_STATE(call, struct dependency);
    if (!parse_dependency(call, dependency))
        return call_fail(call, "The argument \"depends_on\" must be an issue's number or owner/repo#number, not %s.",
                         quoted(call->arena, arg_str(call, "depends_on")));
    if (!may_reach(call, dependency->repository))
        return done();
    if (is_adding(call) && is_issue(dependency, str_of(call_repository(call)), arg_int(call, "index")))
        return call_fail(call, "An issue cannot depend on itself: it could never be closed.");
    call_list(call, &(struct listing){{ENDPOINT_DEPENDENCIES}}, &dependency->existing);
    return then(send_dependency);
}

/* An empty list would pass for an issue that nothing blocks. */
static struct next answer_blockers(struct call *call)
{
    const struct rows *blockers = STATE_OF(call, struct rows);
    json_put_cstr(reply_open(call), "withheld",
                  blockers->withheld > 0
                      ? "It also depends on issues outside the repositories that the connection allows."
                      : NULL);
    reply_add_page(call, blockers);
    return reply_close(call);
}

static struct next list_blockers(struct call *call)
{

    struct listing listing = rest_listing(call);
    call_list(call, &listing, CALL_STATE(call, struct rows));
    return then(answer_blockers);
}

static const struct param param_depends_on = {"depends_on", .description = "The blocking issue: 12 or owner/repo#12",
                                              .numbered = true, .local = true};

static const struct tool tools[] = {
    {
        .name = "list_issue_dependencies",
        .summary = "List the issues that block an issue or pull request.",
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_DEPENDENCIES,
        .start = list_blockers,
    },
    {
        .name = "add_issue_dependency",
        .summary = "Make an issue depend on another, which must then be closed first.",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_depends_on),
        .endpoint = ENDPOINT_ADD_DEPENDENCY,
        .start = change_dependency,
    },
    {
        .name = "remove_issue_dependency",
        .summary = "Remove an issue's dependency on the issue that blocks it.",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_depends_on),
        .endpoint = ENDPOINT_REMOVE_DEPENDENCY,
        .start = change_dependency,
    },
};

const struct tool_group tools_issue_dependencies = TOOL_GROUP("issues", tools);
