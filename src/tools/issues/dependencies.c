/* Dependencies between issues.
 *
 *  add:     write --> (after a 500, read the dependencies to see what it meant) --> answer
 *  remove:  lock --> read the dependencies --> write --> answer
 *
 * The forge answers a circle, a second addition and the removal of what is not there with a 500 and no reason. */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/access.h"
#include "ops/issue_changes.h"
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
    struct buf *out = reply_open(call);
    json_put(out, "number", arg(call, "index"));
    json_put_cstr(out, is_adding(call) ? "depends_on" : "removed", STATE_OF(call, struct dependency)->name);
    return reply_close(call);
}

static bool is_listed(const struct dependency *dependency)
{
    json_each (row, dependency->existing.json)
        if (is_issue(dependency, json_get_str(row, "repository"), json_get_int(row, "number")))
            return true;
    return false;
}

static struct next explain_failed_addition(struct call *call)
{
    const struct dependency *dependency = STATE_OF(call, struct dependency);
    if (is_listed(dependency))
        return then(answer_dependency);
    return call_fail(call,
                     "The forge fails like this when %s already depends on issue %s, which would make a circle. %s",
                     dependency->name, arg_cstr(call, "index"), dependency->response.outcome.error);
}

static struct next judge_change(struct call *call)
{
    struct dependency *dependency = STATE_OF(call, struct dependency);
    const struct outcome *outcome = &dependency->response.outcome;
    if (outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR && is_adding(call)) {
        call_list(call, &(struct listing){{ENDPOINT_DEPENDENCIES, .optional = true}}, &dependency->existing);
        return then(explain_failed_addition);
    }
    if (outcome->status == HTTP_STATUS_NOT_FOUND && outcome->cause == CAUSE_OTHER)
        return call_fail(call,
                         "%s The forge also answers so when you may not write to the repository, or its "
                         "dependencies are off.",
                         outcome->error);
    return outcome->error ? call_fail_with(call, outcome) : then(answer_dependency);
}

static struct next send_change(struct call *call)
{
    struct dependency *dependency = STATE_OF(call, struct dependency);
    if (!is_adding(call) && !is_listed(dependency))
        return call_fail(call, "Issue %s does not depend on %s. See list_issue_dependencies.", arg_cstr(call, "index"),
                         dependency->name);
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put_str(body, "owner", dependency->owner);
    json_put_str(body, "repo", dependency->repo);
    json_put_int(body, "index", dependency->index);
    json_close(body, '}');
    const char *subject = arena_printf(call->arena, "issue %s or %s", arg_cstr(call, "index"), dependency->name);
    call_fetch(call,
               &(struct request){call->tool->endpoint, .body = buf_str(body), .subject = subject, .optional = true},
               &dependency->response);
    return then(judge_change);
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
    if (!is_adding(call))
        call_list(call, &(struct listing){{ENDPOINT_DEPENDENCIES}}, &dependency->existing);
    return then(send_change);
}

enum { MAX_BLOCKED_SHOWN = 50 };

struct related {
    struct rows blockers, blocked;
};

static struct next answer_related(struct call *call)
{
    const struct related *related = STATE_OF(call, struct related);
    const struct outcome *outcome = &related->blockers.outcome;
    /* Where dependencies are off, only their route gives 404. A missing issue has failed the other too. */
    if (outcome->status == HTTP_STATUS_NOT_FOUND && related->blocked.json)
        return call_fail(call, "Dependencies between issues are off in %s.", call_repository(call));
    if (outcome->error)
        return call_fail_with(call, outcome);
    struct buf *out = reply_open(call);
    /* An empty list would pass for an issue that nothing blocks. */
    if (related->blockers.withheld > 0 || related->blocked.withheld > 0)
        json_put_cstr(out, "withheld",
                      arena_printf(call->arena,
                                   "It also %s issues outside the repositories that the connection allows.",
                                   !related->blocked.withheld   ? "depends on"
                                   : related->blockers.withheld ? "depends on and blocks"
                                                                : "blocks"));
    if (related->blocked.count > 0)
        json_put(out, "blocks", related->blocked.json);
    json_put_flag(out, "blocks_more", related->blocked.more);
    return reply_page(call, &related->blockers);
}

static struct next list_related(struct call *call)
{
    struct related *related = CALL_STATE(call, struct related);
    struct listing listing = rest_listing(call);
    listing.request.optional = true;
    call_list(call, &listing, &related->blockers);
    if (arg_int(call, "page") == 1)
        call_list(call, &(struct listing){{ENDPOINT_BLOCKS}, .take = MAX_BLOCKED_SHOWN}, &related->blocked);
    return then(answer_related);
}

static const struct param param_depends_on = {"depends_on", .description = "The blocking issue: 12 or owner/repo#12",
                                              .numbered = true, .local = true};

static const struct tool tools[] = {
    {
        .name = "list_issue_dependencies",
        .summary = "List the issues that block an issue or pull request and, under blocks, those that it blocks.",
        .keywords = "blocker blocked blocking blocks depends",
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_DEPENDENCIES,
        .authored = true,
        .start = list_related,
    },
    {
        .name = "add_issue_dependency",
        .summary = "Make an issue depend on another, which must then be closed first.",
        .keywords = "blocked blocker blocking depends link mark",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_depends_on),
        .endpoint = ENDPOINT_ADD_DEPENDENCY,
        .start = change_dependency,
    },
    {
        .name = "remove_issue_dependency",
        .summary = "Remove an issue's dependency on the issue that blocks it.",
        .keywords = "unblock unlink blocker blocked blocking",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index, &param_depends_on),
        .endpoint = ENDPOINT_REMOVE_DEPENDENCY,
        .lock = &issue_lock,
        .start = change_dependency,
    },
};

const struct tool_group tools_issue_dependencies = TOOL_GROUP("issues", tools);
