/* Opens and edits pull requests. */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/invocation.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "engine/target.h"
#include "ops/access.h"
#include "ops/branches.h"
#include "ops/history.h"
#include "ops/issue_changes.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/pull.h"
#include "ops/reassign.h"
#include "ops/text_edits.h"
#include "tools/catalog.h"
#include "tools/pulls/drafts.h"

static struct next answer_written(struct call *call, const struct json *pull)
{
    struct buf *out = reply_open(call);
    rest_add_written(call, ENDPOINT_CREATE_PULL, pull);
    if (json_get_bool(pull, "draft") && arg(call, "title")) {
        json_put_bool(out, "draft", true);
        json_put(out, "title", json_get(pull, "title"));
    }
    return reply_close(call);
}

/* The number of the pull request that is already open for the same branches, or nothing. The forge's refusal names it
 * by an internal "id" first, and gives its number as "issue_id". */
static struct str duplicate_named_in(const struct outcome *outcome)
{
    struct str number = str_of(outcome->message ? strstr(outcome->message, "issue_id: ") : NULL);
    return outcome->status == HTTP_STATUS_CONFLICT && str_take_prefix(&number, "issue_id: ") ? str_cut(&number, ',')
                                                                                             : STR("");
}

/*  read the repository --> create it, here or on the parent of a fork --> after a 404 or 500, seek the head branch
 *    --> after a 500, seek a commit that it shares with the base */

struct creation {
    struct response repository, pull;
    const char *head_repository;
    struct str head_branch;
    struct outcome search; /* for the head's repository */
    struct response head_row, head, base;
    const char *base_branch, *merge_base;
    bool has_compared;
};

static struct next explain_failure(struct call *call)
{
    const struct creation *creation = STATE_OF(call, struct creation);
    if (creation->has_compared && !creation->search.error && !creation->merge_base)
        return call_fail(call,
                         "The branches %s and %s have no commit in common. Start a branch from the base, and put the "
                         "changes there. Nothing was changed.",
                         quoted(call->arena, creation->head_branch),
                         quoted(call->arena, str_of(creation->base_branch)));
    if (!creation->head_row.json || creation->head.outcome.status != HTTP_STATUS_NOT_FOUND)
        return call_fail_with(call, &creation->pull.outcome);
    return call_fail(call,
                     "The head branch %s is not in %s. If it is only in a checkout, push it first; if it is in a fork, "
                     "give owner:branch. Nothing was changed.",
                     quoted(call->arena, creation->head_branch), creation->head_repository);
}

/* From 15 on, Forgejo answers unrelated histories with a blank 500. A fork that lacks the base's commit cannot tell. */
static struct next compare_histories(struct call *call)
{
    struct creation *creation = STATE_OF(call, struct creation);
    const char *base = json_get_cstr(creation->base.json, "sha"), *head = json_get_cstr(creation->head.json, "sha");
    creation->has_compared = base && head;
    if (creation->has_compared)
        call_find_merge_base(call_in(call, creation->head_repository), base, head, &creation->merge_base);
    return done();
}

static struct next read_head_branch(struct call *call)
{
    struct creation *creation = STATE_OF(call, struct creation);
    struct call *there = call_in(call, creation->head_repository);
    call_fetch(there, &(struct request){ENDPOINT_REPOSITORY, .optional = true}, &creation->head_row);
    call_fetch(there,
               &(struct request){ENDPOINT_BRANCH, VARS({"branch", creation->head_branch.data}), .optional = true,
                                 .tolerate = HTTP_STATUS_NOT_FOUND},
               &creation->head);
    if (creation->pull.outcome.status == HTTP_STATUS_INTERNAL_SERVER_ERROR)
        call_fetch(call, &(struct request){ENDPOINT_BRANCH, VARS({"branch", creation->base_branch}), .optional = true},
                   &creation->base);
    return then(compare_histories);
}

static struct next find_head_repository(struct call *call)
{
    struct creation *creation = STATE_OF(call, struct creation);
    struct str *branch = &creation->head_branch;
    *branch = arg_str(call, "head");
    call_find_relative(call, str_contains(*branch, ":") ? str_cut(branch, ':') : arg_str(call, "owner"),
                       &creation->head_repository);
    return then(read_head_branch);
}

static struct next check_new_pull(struct call *call)
{
    struct creation *creation = STATE_OF(call, struct creation);
    const struct outcome *outcome = &creation->pull.outcome;
    if (!outcome->error)
        return answer_written(call, creation->pull.json);
    /* The forge does not say which branch it misses, and Forgejo 11 answers 500 when it is the head. */
    if (outcome->cause == CAUSE_OTHER &&
        (outcome->status == HTTP_STATUS_NOT_FOUND || outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR)) {
        call_spawn(call, find_head_repository, creation, &creation->search);
        return then(explain_failure);
    }
    struct str number = duplicate_named_in(outcome);
    if (number.len == 0)
        return call_fail_with(call, outcome);
    return call_fail(call, "Pull request %.*s is already open for these branches. Nothing was changed.",
                     STR_ARG(number));
}

/* A checkout of a fork is there to contribute to the parent. */
static bool may_be_for_parent(const struct call *call)
{
    return !call_was_given(call, "repo") && !str_contains(arg_str(call, "head"), ":");
}

static struct next create_on_parent(struct call *call, const struct json *fork)
{
    struct json *arguments = json_copy(call->arena, call->args);
    struct str owner = repository_owner(json_get_str(fork, "full_name"));
    json_remove(arguments, "owner");
    row_set(call->arena, arguments, "connection", call->forge->connection->name);
    row_set(call->arena, arguments, "repo", json_get_cstr(fork, "parent"));
    row_set(call->arena, arguments, "head",
            arena_printf(call->arena, "%.*s:%s", STR_ARG(owner), arg_cstr(call, "head")));
    call_tool(call, call->tool, arguments, call->reply);
    return done();
}

static struct next send_new_pull(struct call *call)
{
    struct creation *creation = STATE_OF(call, struct creation);
    const struct json *repository = creation->repository.json;
    if (may_be_for_parent(call) && json_get(repository, "parent"))
        return create_on_parent(call, repository);
    const char *base = arg(call, "base") ? arg_cstr(call, "base") : json_get_cstr(repository, "default_branch");
    creation->base_branch = base;
    row_set(call->arena, call->wire, "base", base);
    struct request request = rest_request(call);
    request.subject = arena_printf(call->arena, "the head branch %s or the base branch %s",
                                   quoted(call->arena, arg_str(call, "head")), quoted(call->arena, str_of(base)));
    request.optional = true;
    call_fetch(call, &request, &creation->pull);
    return then(check_new_pull);
}

static struct next create_pull(struct call *call)
{
    struct creation *creation = CALL_STATE(call, struct creation);
    /* In a new pull request, false is only the default: a title with a mark still makes a draft. */
    if (!arg_bool(call, "draft"))
        json_remove(call->args, "draft");
    else if (!draft_mark_title(call, NULL))
        return done();
    if (!arg(call, "base") || may_be_for_parent(call))
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &creation->repository);
    return then(send_new_pull);
}

/*  lock --> secure the assignees --> (read it) --> write --+--> clear the milestone --> read back
 *                                                          +--> refused: read what it changed */

struct edit {
    struct response pull, after_refusal;
};

static struct next report_refusal(struct call *call)
{
    const struct edit *edit = STATE_OF(call, struct edit);
    const struct json *pull = edit->after_refusal.json;
    struct outcome failure = edit->pull.outcome;
    struct str duplicate = duplicate_named_in(&failure);
    if (duplicate.len > 0)
        failure.error =
            arena_printf(call->arena, "Pull request %.*s is already open for these branches.", STR_ARG(duplicate));
    if (!pull)
        return call_fail_with(call, &failure);
    struct buf *present = arena_buf(call->arena);
    json_open(present, '{');
    param_each (param, call->tool->optional)
        if (param->confirm && (arg(call, param->name) || arg_cleared(call, param->name)))
            json_put(present, param->confirm,
                     json_get(pull, param->confirm) ? json_get(pull, param->confirm)
                                                    : json_new(call->arena, JSON_NULL));
    const struct json *body = arg(call, "body") ? arg(call, "body") : json_get(call->wire, "body");
    if (body || arg_cleared(call, "body"))
        json_put_bool(present, "has_new_body", str_equal(json_text(body), json_get_str(pull, "body")));
    json_close(present, '}');
    failure.error =
        arena_printf(call->arena, "%s The forge keeps what it changed before it refused. The pull request now has %s",
                     failure.error, buf_cstr(present));
    return call_fail_with(call, &failure);
}

/* The forge applies an edit field by field, and does not undo the earlier ones when it refuses one. */
static struct next read_after_refusal(struct call *call)
{
    struct edit *edit = STATE_OF(call, struct edit);
    const struct outcome *outcome = &edit->pull.outcome;
    size_t changes = 0;
    param_each (param, call->tool->optional)
        changes += arg(call, param->name) != NULL;
    if (changes > 1 && outcome->status && !outcome->retryable && outcome->cause == CAUSE_OTHER)
        call_fetch(call, &(struct request){ENDPOINT_PULL, .optional = true}, &edit->after_refusal);
    return then(report_refusal);
}

static struct next check_read_back(struct call *call)
{
    const struct response *pull = &STATE_OF(call, struct edit)->pull;
    if (pull->outcome.error)
        return call_fail(call, "The forge accepted the change, but it could not be read back: %s", pull->outcome.error);
    return answer_written(call, pull->json);
}

/* The forge's reply to an edit has the new title and body, but may have old values of the other fields. */
static struct next read_back(struct call *call)
{
    struct response *pull = &STATE_OF(call, struct edit)->pull;
    bool is_shown = pull->json != NULL;
    param_each (param, call->tool->optional)
        is_shown &= !arg(call, param->name) || words_contain(WORDS("title", "body", "edits", "draft"), param->name);
    if (!is_shown)
        call_fetch(call, &(struct request){ENDPOINT_PULL, .optional = true}, pull);
    return then(check_read_back);
}

static struct next check_edit(struct call *call)
{
    if (STATE_OF(call, struct edit)->pull.outcome.error)
        return then(read_after_refusal);
    /* Only the issue route takes a milestone away. A failure shows as not_applied. */
    if (arg_cleared(call, "milestone"))
        call_fetch(call, &(struct request){ENDPOINT_EDIT_ISSUE, .body = STR("{\"milestone\":0}"), .optional = true},
                   NULL);
    return then(read_back);
}

static struct next send_edit(struct call *call)
{
    call_fetch(call, &(struct request){ENDPOINT_EDIT_PULL, .with_args = true, .optional = true},
               &STATE_OF(call, struct edit)->pull);
    return then(check_edit);
}

static struct next change_text(struct call *call)
{
    const struct json *pull = STATE_OF(call, struct edit)->pull.json;
    if ((arg(call, "title") || arg(call, "draft")) && !draft_mark_title(call, pull))
        return done();
    call_edit_body(call, pull);
    return then(send_edit);
}

static struct next read_present_text(struct call *call)
{
    if (arg(call, "title") || arg(call, "draft") || arg(call, "edits"))
        call_read_pull(call, arg_int(call, "index"), &STATE_OF(call, struct edit)->pull);
    return then(change_text);
}

static struct next edit_pull(struct call *call)
{
    CALL_STATE(call, struct edit);
    call_secure_assignees(call);
    return then(read_present_text);
}

static const char *check_head(struct arena *arena, struct str *text)
{
    return str_contains(*text, ":") ? NULL : check_branch_name(arena, text);
}

static struct next refuse_own_head(struct call *call)
{
    const struct preparation *preparation = STATE_OF(call, struct preparation);
    const struct json *pull = ((const struct response *)preparation->state)->json;
    if (str_equal(json_get_str(pull, "head_ref"), preparation->value->text) &&
        str_equal(json_get_str(pull, "head_repo"), json_get_str(pull, "base_repo")))
        return call_fail(call, "%s is this pull request's head, so it cannot be its base. Nothing was changed.",
                         quoted(call->arena, preparation->value->text));
    return done();
}

/* The forge would let a pull request merge a branch into itself. */
static struct next prepare_new_base(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    preparation->state = ARENA_NEW(call->arena, struct response);
    call_spawn(call, prepare_branch, preparation, NULL);
    call_read_pull(call, arg_int(call, "index"), preparation->state);
    return then(refuse_own_head);
}

static const struct param param_head = {"head", .description = "Branch, or owner:branch of a fork", .check = check_head,
                                        .prepare = prepare_head};
static const struct param param_base = {"base", .check = check_branch_name, .confirm = "base"};
/* The forge applies an edit field by field, so a base that it would refuse is caught first. */
static const struct param param_new_base = {"base", .description = "Target branch", .check = check_branch_name,
                                            .prepare = prepare_new_base, .confirm = "base"};
static const struct param param_draft = {"draft", PARAM_BOOLEAN, .local = true, .confirm = "draft"};
static const struct param param_maintainer_edit = {"allow_maintainer_edit", PARAM_BOOLEAN,
                                                   .confirm = "allow_maintainer_edit"};

static const struct tool tools[] = {
    {
        .name = "create_pull_request",
        .summary = "Open a pull request from a pushed branch, into the default branch unless base is given.",
        .keywords = "open submit propose raise",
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
                   "the present ones. edits change part of the body, and draft false marks it ready for review.",
        .keywords = "draft ready retarget base title description close reopen mark change",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_index),
        .optional = PARAMS(&param_title, &param_body, &param_edits, &param_draft, &param_state, &param_new_base,
                           &param_assignees, &param_labels, &param_milestone, &param_due_date, &param_maintainer_edit,
                           &param_clear),
        .endpoint = ENDPOINT_EDIT_PULL,
        .is_edit = true,
        .lock = &issue_lock,
        .start = edit_pull,
    },
};

const struct tool_group tools_pull_writes = TOOL_GROUP("pulls", tools);
