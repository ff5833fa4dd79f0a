
#include "base/suggest.h"
#include "engine/reply.h"
#include "forge/quirks.h"
#include "ops/access.h"
#include "ops/branches.h"
#include "ops/ci_target.h"
#include "ops/edit.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/reassign.h"
#include "ops/rows.h"
#include "tools/catalog.h"

/* A filter that is applied here reads at most this many of the forge's pages. */
enum { MAX_FILTERED_PAGES = 20 };

static bool passes_filters(struct call *call, void *context, const struct json *pull)
{
    const struct json *me = json_get(call->wire, "poster");
    struct str poster = me ? me->text : arg_str(call, "poster"), user = json_get_str(pull, "user");
    /* A user name cannot hold brackets, so GitHub's apps are asked for without theirs. */
    str_take_suffix(&user, "[bot]");
    return has_every_label(call, context, pull) && (poster.len == 0 || str_equal_nocase(user, poster)) &&
           (!arg(call, "milestone") || str_equal(json_get_str(pull, "milestone"), arg_str(call, "milestone"))) &&
           (arg_is(call, "state", "all") || arg_is(call, "state", json_get_str(pull, "state").data) ||
            arg_is(call, "state", pull_state(pull)));
}

/* Given several ids, the forge lists a pull request once for each that it has, so it is given one at most. Returns
 * whether that is the whole filter. */
static bool send_one_label(struct call *call, const struct names *known, struct json *labels)
{
    struct json *sent = json_new(call->arena, JSON_NULL);
    names_split(call, known, labels);
    json_each (item, labels) {
        const struct json *found = names_matching(call, known, item->text);
        item->text = json_get_str(json_first(found), "name");
        if (json_count(found) == 1)
            sent = json_copy(call->arena, json_get(found->first, "id"));
    }
    json_set(call->wire, "labels", sent);
    return labels->count == 1 && sent->type != JSON_NULL;
}

static struct next list_filtered(struct call *call)
{
    struct listing listing = rest_listing(call);
    struct json *labels = arg(call, "labels");
    bool filters = arg_is(call, "state", forge_has_quirk(call->forge, QUIRK_CLOSED_OMITS_MERGED) ? "closed" : "merged");
    filters |= labels && !send_one_label(call, STATE_OF(call, struct names), labels);
    if (forge_has_quirk(call->forge, QUIRK_FEW_PULL_FILTERS)) {
        filters |= labels || arg(call, "milestone") || arg(call, "poster");
        json_set(call->wire, "labels", json_new(call->arena, JSON_NULL));
        json_set(call->wire, "milestone", json_new(call->arena, JSON_NULL));
    }
    if (filters) {
        field_set fields = fields_named(ENDPOINT_PULLS, WORDS("state", "merged", "labels", "user", "milestone"));
        listing.filter = (struct row_filter){passes_filters, .fields = fields};
        listing.max_pages = MAX_FILTERED_PAGES;
    }
    return call->outcome.error ? done() : rest_list(call, &listing);
}

static struct next list_pulls(struct call *call)
{

    if (arg(call, "labels"))
        call_read_labels(call, CALL_STATE(call, struct names));
    return then(list_filtered);
}

struct pull_reading {
    struct response pull;
    const char *head;
};

static struct next answer_pull(struct call *call)
{
    const struct pull_reading *reading = STATE_OF(call, struct pull_reading);
    pull_row_set_head(call->arena, reading->pull.json, reading->head);
    json_add_members(reply_open(call), reading->pull.json);
    return reply_close(call);
}

static struct next read_head(struct call *call)
{
    struct pull_reading *reading = STATE_OF(call, struct pull_reading);

    call_read_pull_head(call, reading->pull.json, &reading->head);
    return then(answer_pull);
}

static struct next get_pull(struct call *call)
{
    struct request request = rest_request(call);
    call_fetch(call, &request, &CALL_STATE(call, struct pull_reading)->pull);
    return then(read_head);
}

static struct next answer_written(struct call *call)
{
    const struct response *pull = STATE_OF(call, struct response);
    reply_open(call);
    rest_add_written(call, ENDPOINT_CREATE_PULL, pull->json);
    return reply_close(call);
}

/* The forge names a duplicate by an internal "id" first, and gives its number as "issue_id". */
static struct next check_new_pull(struct call *call)
{
    const struct outcome *outcome = &STATE_OF(call, struct response)->outcome;
    if (!outcome->error)
        return then(answer_written);
    struct str number = str_of(outcome->message ? strstr(outcome->message, "issue_id: ") : NULL);
    if (outcome->status != HTTP_STATUS_CONFLICT || !str_take_prefix(&number, "issue_id: "))
        return call_fail_with(call, outcome);
    number = str_cut(&number, ',');
    return call_fail(call, "Pull request %.*s is already open for these branches. Nothing was changed.",
                     STR_ARG(number));
}

static struct next send_new_pull(struct call *call)
{
    const struct response *repository = STATE_OF(call, struct response);
    if (repository->json)
        json_set(call->args, "base", json_new_str(call->arena, json_get_str(repository->json, "default_branch")));
    struct request request = rest_request(call);
    request.subject =
        arena_printf(call->arena, "the head branch %s or the base branch %s",
                     quoted(call->arena, arg_str(call, "head")), quoted(call->arena, arg_str(call, "base")));
    request.optional = true;
    call_fetch(call, &request, CALL_STATE(call, struct response));
    return then(check_new_pull);
}

static struct next create_pull(struct call *call)
{
    struct str title = arg_str(call, "title");
    bool marked = str_starts_nocase(title, "WIP:") || str_starts_nocase(title, "[WIP]");
    if (!arg_bool(call, "draft"))
        json_remove(call->args, "draft");
    else if (!marked)
        json_set(call->args, "title",
                 json_new_str(call->arena, str_of(arena_printf(call->arena, "WIP: %s", title.data))));
    struct response *repository = CALL_STATE(call, struct response);
    if (!arg(call, "base"))
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, repository);
    return then(send_new_pull);
}

static struct next check_read_back(struct call *call)
{
    const char *error = STATE_OF(call, struct response)->outcome.error;
    if (error)
        return call_fail(call, "The forge accepted the change, but it could not be read back: %s", error);
    return then(answer_written);
}

/* The reply to these writes does not show all that they did. */
static struct next read_back(struct call *call)
{
    call_fetch(call, &(struct request){ENDPOINT_PULL, .optional = true}, CALL_STATE(call, struct response));
    return then(check_read_back);
}

static struct next write_and_read_back(struct call *call, step *successor)
{
    if (!edit_has_change(call))
        return done();
    call_fetch(call, &(struct request){call->tool->endpoint, .with_args = true}, NULL);
    return then(successor);
}

/* Only the issue route takes a milestone away. A failure shows as not_applied. */
static struct next clear_milestone(struct call *call)
{
    call_fetch(call, &(struct request){ENDPOINT_EDIT_ISSUE, .body = STR("{\"milestone\":0}"), .optional = true}, NULL);
    return then(read_back);
}

static struct next send_edit(struct call *call)
{
    return write_and_read_back(call, arg_cleared(call, "milestone") ? clear_milestone : read_back);
}

static struct next edit_pull(struct call *call)
{
    call_secure_assignees(call);
    return then(send_edit);
}

static struct next request_reviewers(struct call *call)
{
    return write_and_read_back(call, read_back);
}

static const struct param param_pull_state = {"state", .description = "Default open",
                                              .choices = WORDS("open", "closed", "merged", "all"),
                                              .fallback = "\"open\""};
static const struct param param_sort = {
    "sort", .choices = WORDS("oldest", "recentupdate", "leastupdate", "mostcomment", "leastcomment", "priority")};
static const struct param param_label_filter = {"labels", .list = true, .numbered = true};
static const struct param param_milestone_filter = {"milestone", .numbered = true, .prepare = prepare_milestone_ids};
static const struct param param_poster = {"poster", .description = "Username or me", .check = check_user_name,
                                          .prepare = prepare_me};
static const struct param param_head = {"head", .description = "Branch, or owner:branch of a fork",
                                        .prepare = prepare_head};
static const struct param param_base = {"base", .confirm = "base"};
/* The forge applies an edit field by field, so a base that it would refuse is caught first. */
static const struct param param_new_base = {"base", .description = "Target branch", .prepare = prepare_branch,
                                            .confirm = "base"};
static const struct param param_draft = {"draft", PARAM_BOOLEAN, .local = true, .confirm = "draft"};
static const struct param param_maintainer_edit = {"allow_maintainer_edit", PARAM_BOOLEAN,
                                                   .confirm = "allow_maintainer_edit"};
static const struct param param_reviewers = {"reviewers", .list = true, .check = check_user_name,
                                             .confirm = "requested_reviewers"};
static const struct param param_team_reviewers = {"team_reviewers", .description = "Teams of the owning organisation",
                                                  .list = true, .confirm = "requested_reviewers_teams"};

static const struct tool tools[] = {
    {
        .name = "list_pull_requests",
        .summary = "List pull requests, newest first, without bodies.",
        .listed = true,
        .optional = PARAMS(&param_pull_state, &param_sort, &param_milestone_filter, &param_label_filter, &param_poster),
        .endpoint = ENDPOINT_PULLS,
        .start = list_pulls,
    },
    {
        .name = "get_pull_request",
        .summary = "Read one pull request: body, branches, head_sha, mergeability.",
        .listed = true,
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_PULL,
        .start = get_pull,
    },
    {
        .name = "get_pull_request_files",
        .summary = "List the files that a pull request changes, with counts of added and deleted lines.",
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_PULL_FILES,
    },
    {
        .name = "list_pull_request_commits",
        .summary = "List a pull request's commits, newest first.",
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_PULL_COMMITS,
    },
    {
        .name = "create_pull_request",
        .summary = "Open a pull request from an existing branch, into the default branch unless base is given.",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_title, &param_head),
        .optional = PARAMS(&param_base, &param_body, &param_draft, &param_labels, &param_assignees, &param_milestone,
                           &param_due_date),
        .endpoint = ENDPOINT_CREATE_PULL,
        .start = create_pull,
    },
    {
        .name = "edit_pull_request",
        .summary = "Change, close or reopen a pull request. Only the given fields change; labels and assignees replace "
                   "the present ones. A title that starts with WIP: makes it a draft.",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_title, &param_body, &param_state, &param_new_base, &param_new_assignees,
                           &param_labels, &param_milestone, &param_due_date, &param_maintainer_edit, &param_clear),
        .endpoint = ENDPOINT_EDIT_PULL,
        .start = edit_pull,
    },
    {
        .name = "request_pull_request_reviewers",
        .summary = "Ask users or teams to review a pull request.",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_reviewers, &param_team_reviewers),
        .endpoint = ENDPOINT_REQUEST_REVIEWERS,
        .start = request_reviewers,
    },
};

const struct tool_group tools_pulls = TOOL_GROUP("pulls", tools);
