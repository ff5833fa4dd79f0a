#include "tools/pulls/pulls.h"

#include "base/suggest.h"
#include "engine/reply.h"
#include "ops/access.h"
#include "ops/ci_target.h"
#include "ops/edit.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/reassign.h"
#include "ops/rows.h"
#include "tools/catalog.h"
#include "tools/code/branches.h"
#include "tools/code/commits.h"
#include "tools/pulls/adapted_list.h"

/* head.ref becomes refs/pull/N/head once the branch is deleted; head.label stays. */
static const struct view view_pull =
    VIEW({"number", FIELD_ID}, {"title", FIELD_BRIEF}, {"state", FIELD_BRIEF}, {"draft", FIELD_BRIEF},
         {"merged", FIELD_BRIEF}, {"user.login", FIELD_BRIEF}, {"head.label", FIELD_BRIEF}, {"base.label", FIELD_BRIEF},
         {"labels.name", FIELD_BRIEF}, {"updated_at", FIELD_BRIEF}, {"head.sha", .as = "head_sha"},
         {"head.repo.full_name", .as = "head_repo"}, {"merge_base"}, {"mergeable", FIELD_ZERO}, {"body"},
         {"assignees.login"}, {"requested_reviewers.login"}, {"requested_reviewers_teams.name"}, {"milestone.title"},
         {"comments"}, {"review_comments"}, {"additions"}, {"deletions"}, {"changed_files"}, {"allow_maintainer_edit"},
         {"is_locked"}, {"merge_commit_sha"}, {"merged_by.login"}, {"merged_at", FIELD_TIME}, {"created_at"},
         {"closed_at", FIELD_TIME}, {"due_date", FIELD_TIME}, {"html_url"});

const struct view view_pull_standing =
    VIEW({"state"}, {"merged"}, {"mergeable"}, {"draft"}, {"head.label"}, {"head.ref", .as = "head_ref"},
         {"head.sha", .as = "head_sha"}, {"merge_commit_sha"});

const struct view view_pull_written =
    VIEW({"number", FIELD_ID}, {"html_url", FIELD_ID}, {"title"}, {"body"}, {"state"}, {"draft"}, {"base.label"},
         {"labels.name"}, {"assignees.login"}, {"milestone.title"}, {"due_date", FIELD_TIME}, {"allow_maintainer_edit"},
         {"requested_reviewers.login"}, {"requested_reviewers_teams.name"});

static struct str convert_file_status(struct str text, struct buf *scratch)
{
    (void)scratch;
    return str_is(text, "changed") ? STR("modified") : text;
}

static const struct view view_changed_file = VIEW({"filename", FIELD_ID}, {"previous_filename", FIELD_BRIEF},
                                                  {"status", FIELD_BRIEF, .convert = convert_file_status},
                                                  {"additions", FIELD_BRIEF}, {"deletions", FIELD_BRIEF});

static struct next prepare_milestone(struct call *call)
{
    return forge_is_native(call->forge) ? prepare_milestone_ids(call) : done();
}

static bool passes_filters(struct call *call, void *context, const struct json *row)
{
    return has_every_label(call, context, row) && (!arg_is(call, "state", "merged") || json_get_bool(row, "merged"));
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
    field_set filtered = 0;
    if (arg_is(call, "state", "merged")) {
        json_set(call->wire, "state", json_new_str(call->arena, STR("closed")));
        filtered |= view_field_named(&view_pull, STR("merged"));
    }
    if (arg(call, "labels") && (!send_one_label(call, call->state, arg(call, "labels")) || filtered))
        filtered |= view_field_named(&view_pull, STR("labels"));
    if (filtered) {
        listing.request.fields |= filtered;
        listing.keep = passes_filters;
        listing.max_pages = MAX_FILTERED_PULL_PAGES;
    }
    return call->outcome.error ? done() : rest_list(call, &listing);
}

static struct next list_pulls(struct call *call)
{
    if (!forge_is_native(call->forge))
        return adapted_list_pulls(call);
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
    const struct pull_reading *reading = call->state;
    pull_row_set_head(call->arena, reading->pull.json, reading->head);
    json_add_members(reply_open(call), reading->pull.json);
    return reply_close(call);
}

static struct next read_head(struct call *call)
{
    struct pull_reading *reading = call->state;
    if (!reading->pull.json)
        return call_fail(call, "The forge's reply was empty.");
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
    const struct response *pull = call->state;
    reply_open(call);
    rest_add_written(call, &view_pull_written, pull->json);
    return reply_close(call);
}

/* The forge names a duplicate by an internal "id" first, and gives its number as "issue_id". */
static struct next check_new_pull(struct call *call)
{
    const struct outcome *outcome = &((const struct response *)call->state)->outcome;
    if (!outcome->error)
        return then(answer_written);
    struct str number = str_of(strstr(outcome->error, "issue_id: "));
    if (outcome->status != HTTP_STATUS_CONFLICT || !str_take_prefix(&number, "issue_id: "))
        return call_fail_with(call, outcome);
    number = str_cut(&number, ',');
    return call_fail(call, "Pull request %.*s is already open for these branches. Nothing was changed.",
                     STR_ARG(number));
}

static struct next send_new_pull(struct call *call)
{
    const struct response *repository = call->state;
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
        call_fetch(call, &(struct request){{HTTP_GET, "~"}, .view = &view_default_branch}, repository);
    return then(send_new_pull);
}

static struct next check_read_back(struct call *call)
{
    const char *error = ((const struct response *)call->state)->outcome.error;
    if (error)
        return call_fail(call, "The forge accepted the change, but it could not be read back: %s", error);
    return then(answer_written);
}

/* The reply to these writes does not show all that they did. */
static struct next read_back(struct call *call)
{
    call_fetch(call, &(struct request){{HTTP_GET, PULL_ROUTE}, .view = &view_pull_written, .optional = true},
               CALL_STATE(call, struct response));
    return then(check_read_back);
}

static struct next write_and_read_back(struct call *call, step *successor)
{
    if (!edit_has_change(call))
        return done();
    call_fetch(call, &(struct request){call->tool->route, .with_args = true}, NULL);
    return then(successor);
}

/* Only the issue route takes a milestone away. A failure shows as not_applied. */
static struct next clear_milestone(struct call *call)
{
    call_fetch(call,
               &(struct request){{HTTP_PATCH, "~/issues/{index}"}, .body = STR("{\"milestone\":0}"), .optional = true},
               NULL);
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
static const struct param param_milestone_filter = {"milestone", .numbered = true, .prepare = prepare_milestone};
static const struct param param_poster = {"poster", .description = "Username or me", .check = check_user_name,
                                          .prepare = prepare_me};
static const struct param param_head = {"head", .description = "Branch, or owner:branch of a fork",
                                        .prepare = prepare_head};
static const struct param param_base = {"base", .confirm = "base"};
/* The forge applies an edit field by field, so a base that it would refuse is caught first. */
static const struct param param_new_base = {"base", .description = "Target branch", .prepare = prepare_branch,
                                            .confirm = "base"};
static const struct param param_draft = {"draft", PARAM_BOOLEAN, .place = PLACE_LOCAL, .confirm = "draft"};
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
        .route = {HTTP_GET, "~/pulls"},
        .reply = REPLY_PAGED,
        .view = &view_pull,
        .start = list_pulls,
        .any_forge = true,
    },
    {
        .name = "get_pull_request",
        .summary = "Read one pull request: body, branches, head_sha, mergeability.",
        .listed = true,
        .required = PARAMS(&param_index),
        .route = {HTTP_GET, PULL_ROUTE},
        .view = &view_pull,
        .start = get_pull,
    },
    {
        .name = "get_pull_request_files",
        .summary = "List the files that a pull request changes, with counts of added and deleted lines.",
        .required = PARAMS(&param_index),
        .route = {HTTP_GET, PULL_ROUTE "/files"},
        .reply = REPLY_PAGED,
        .view = &view_changed_file,
    },
    {
        .name = "list_pull_request_commits",
        .summary = "List a pull request's commits, newest first.",
        .required = PARAMS(&param_index),
        .route = {HTTP_GET, PULL_ROUTE "/commits?verification=false&files=false"},
        .reply = REPLY_PAGED,
        .view = &view_commit_row,
    },
    {
        .name = "create_pull_request",
        .summary = "Open a pull request from an existing branch, into the default branch unless base is given.",
        .effect = EFFECT_WRITE,
        .listed = true,
        .required = PARAMS(&param_title, &param_head),
        .optional = PARAMS(&param_base, &param_body, &param_draft, &param_labels, &param_assignees, &param_milestone,
                           &param_due_date),
        .route = {HTTP_POST, "~/pulls"},
        .view = &view_pull_written,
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
        .route = {HTTP_PATCH, PULL_ROUTE},
        .view = &view_pull_written,
        .start = edit_pull,
    },
    {
        .name = "request_pull_request_reviewers",
        .summary = "Ask users or teams to review a pull request.",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_reviewers, &param_team_reviewers),
        .route = {HTTP_POST, PULL_ROUTE "/requested_reviewers"},
        .start = request_reviewers,
    },
};

const struct tool_group tools_pulls = TOOL_GROUP("pulls", tools);
