#include "base/json_write.h"
#include "base/suggest.h"
#include "crypto/crypto.h"
#include "engine/reply.h"
#include "ops/access.h"
#include "ops/branches.h"
#include "ops/text_edits.h"
#include "tools/catalog.h"
#include "tools/code/change_report.h"

struct commit {
    struct change_set set;
    struct response repository, branch, new_branch, written, pull;
    struct rows clashes;
};

static const char *default_branch(const struct commit *commit)
{
    return json_get_str(commit->repository.json, "default_branch").data;
}

static const char *head_branch(const struct call *call)
{
    return arg_cstr(call, arg(call, "new_branch") ? "new_branch" : "branch");
}

static const char *base_branch(const struct call *call)
{
    return arg(call, "new_branch") ? arg_cstr(call, "branch") : default_branch(STATE_OF(call, struct commit));
}

static struct next answer_dry_run(struct call *call)
{
    return reply_dry_run(call, &STATE_OF(call, struct commit)->set);
}

static struct next answer_commit(struct call *call)
{
    const struct commit *commit = STATE_OF(call, struct commit);
    struct buf *out = reply_open(call);
    json_put(out, "commit", json_get(commit->written.json, "commit"));
    json_put_cstr(out, "branch", head_branch(call));
    json_put(out, "files", json_get(commit->written.json, "files"));
    put_unchanged(call, out, &commit->set);
    json_put(out, "pull_request", commit->pull.json);
    if (commit->pull.outcome.status == HTTP_STATUS_CONFLICT)
        json_put_cstr(out, "pull_request_error",
                      "The commit was made, and joins the pull request that is already open for this branch.");
    else if (commit->pull.outcome.error)
        json_put_cstr(out, "pull_request_error",
                      arena_printf(call->arena,
                                   "The commit was made; do not repeat it. Opening the pull request failed "
                                   "(create_pull_request does only that): %s",
                                   commit->pull.outcome.error));
    return reply_close(call);
}

static struct next open_pull(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put(body, "title", arg(call, "pr_title"));
    json_put(body, "body", arg(call, "pr_body"));
    json_put_cstr(body, "head", head_branch(call));
    json_put_cstr(body, "base", base_branch(call));
    json_close(body, '}');
    call_fetch(call,
               &(struct request){ENDPOINT_CREATE_PULL, .body = buf_str(body),
                                 .fields = fields_named(ENDPOINT_CREATE_PULL, WORDS("number", "html_url")),
                                 .optional = true},
               &commit->pull);
    return then(answer_commit);
}

/* Git cannot have both "a" and "a/b". */
static bool clashes(struct call *call, void *context, const struct json *row)
{
    (void)context;
    struct str name = json_get_str(row, "ref"), wanted = arg_str(call, "new_branch");
    str_take_prefix(&name, "refs/heads/");
    return !str_equal(name, wanted) && (is_at_or_below(name, wanted) || is_at_or_below(wanted, name));
}

static struct next explain_clash(struct call *call)
{
    const struct commit *commit = STATE_OF(call, struct commit);
    struct str name = json_get_str(json_first(commit->clashes.json), "ref");
    if (!str_take_prefix(&name, "refs/heads/"))
        return call_fail_with(call, &commit->written.outcome);
    return call_fail(
        call, "Git cannot have a branch %s beside the branch %s. Choose another new_branch. Nothing was changed.",
        quoted(call->arena, arg_str(call, "new_branch")), quoted(call->arena, name));
}

static struct next check_written(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    const struct outcome *outcome = &commit->written.outcome;
    if (!outcome->error)
        return then(arg(call, "pr_title") ? open_pull : answer_commit);
    if (outcome->cause == CAUSE_STALE_FILE)
        return call_fail(call,
                         "A file has changed: another commit arrived while this one was being made. Read it again, "
                         "and redo the change. Nothing was changed.");
    if (outcome->status == HTTP_STATUS_FORBIDDEN && !arg(call, "new_branch"))
        return call_fail(call, "%s If the branch is protected, commit to a new_branch.", outcome->error);
    if (outcome->status != HTTP_STATUS_INTERNAL_SERVER_ERROR || !arg(call, "new_branch"))
        return call_fail_with(call, outcome);
    call_list(
        call,
        &(struct listing){{ENDPOINT_REFS, VARS({"ref", "heads"}), .optional = true}, .take = 1, .filter = {clashes}},
        &commit->clashes);
    return then(explain_clash);
}

/* Forgejo has no operation for a move; on both forges it is an update, with the content sent again. */
static void add_change(struct buf *body, const struct change *change)
{
    json_open(body, '{');
    json_put_cstr(body, "operation",
                  operation_names[change->operation == OPERATION_MOVE ? OPERATION_UPDATE : change->operation]);
    json_put_str(body, "path", change->path);
    if (change->operation == OPERATION_MOVE)
        json_put_str(body, "from_path", change->source->path);
    json_put_cstr(body, "sha", change->source->sha);
    if (change->operation != OPERATION_DELETE) {
        json_open_at(body, "content", '"');
        base64_encode(body, buf_str(change->after));
        buf_add_char(body, '"');
    }
    json_close(body, '}');
}

static struct next send_commit(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    struct buf *body = arena_buf(call->arena);
    bool has_effect = false;
    json_open(body, '{');
    json_open_at(body, "files", '[');
    for (size_t i = 0; i < commit->set.count; i++) {
        if (change_has_effect(&commit->set.changes[i])) {
            add_change(body, &commit->set.changes[i]);
            has_effect = true;
        }
    }
    json_close(body, ']');
    json_close(body, '}');
    if (!has_effect) {
        put_unchanged(call, reply_open(call), &commit->set);
        json_put_cstr(&call->reply->head, "note",
                      "The files are already so: no commit, branch or pull request was made.");
        return reply_close(call);
    }
    call_fetch(call,
               &(struct request){call->tool->endpoint, .with_args = true, .body = buf_str(body), .optional = true},
               &commit->written);
    return then(check_written);
}

static struct next work_out(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    const struct outcome *outcome = &commit->branch.outcome;
    bool is_first = outcome->status == HTTP_STATUS_NOT_FOUND && json_get_bool(commit->repository.json, "empty");
    if (outcome->error && !is_first)
        return call_fail_with(call, outcome);
    if (commit->new_branch.json)
        return call_fail(call,
                         "The branch %s already exists. To add to it, give it as \"branch\" instead of \"new_branch\". "
                         "Nothing was changed.",
                         quoted(call->arena, arg_str(call, "new_branch")));
    if (arg(call, "pr_title") && (is_first || strcmp(head_branch(call), base_branch(call)) == 0))
        return call_fail(call, "A pull request needs %s. Nothing was changed.",
                         is_first ? "a base, and the repository is empty" : "a branch of its own: give new_branch");
    commit->set.commit = json_get_cstr(commit->branch.json, "sha");
    commit->set.for_diff = arg_bool(call, "dry_run");
    call_work_out_changes(call, &commit->set);
    return then(commit->set.for_diff ? answer_dry_run : send_commit);
}

static void read_branch(struct call *call, struct commit *commit)
{
    call_fetch(call, &(struct request){ENDPOINT_BRANCH, .optional = true}, &commit->branch);
}

static struct next read_default_branch(struct call *call)
{
    json_set(call->args, "branch", json_new_str(call->arena, str_of(default_branch(STATE_OF(call, struct commit)))));
    read_branch(call, STATE_OF(call, struct commit));
    return then(work_out);
}

static struct next commit_files(struct call *call, const struct json *files)
{
    struct commit *commit = CALL_STATE(call, struct commit);
    if (arg(call, "pr_body") && !arg(call, "pr_title"))
        return call_fail(call, "pr_body needs a pr_title. Nothing was changed.");
    if (arg(call, "pr_title") && !may_act_as(call, "create_pull_request", "pr_title"))
        return done();
    if (!change_set_read(call, &commit->set, files))
        return done();
    call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &commit->repository);
    if (arg(call, "new_branch"))
        call_fetch(call,
                   &(struct request){ENDPOINT_BRANCH, VARS({"branch", arg_cstr(call, "new_branch")}),
                                     .tolerate = HTTP_STATUS_NOT_FOUND},
                   &commit->new_branch);
    if (!arg(call, "branch"))
        return then(read_default_branch);
    read_branch(call, commit);
    return then(work_out);
}

static struct next commit_changes(struct call *call)
{
    return commit_files(call, arg(call, "files"));
}

/* A single-file tool's arguments are one entry of `files`. */
static struct next commit_one(struct call *call, enum operation operation)
{
    struct json *files = json_new(call->arena, JSON_ARRAY), *file = json_copy(call->arena, call->args);
    json_set(file, "operation", json_new_str(call->arena, str_of(operation_names[operation])));
    json_append(files, file);
    return commit_files(call, files);
}

static struct next create_file(struct call *call)
{
    return commit_one(call, OPERATION_CREATE);
}

static struct next update_file(struct call *call)
{
    return commit_one(call, OPERATION_UPDATE);
}

static struct next delete_file(struct call *call)
{
    return commit_one(call, OPERATION_DELETE);
}

static const char *check_changed_path(struct arena *arena, struct str *text)
{
    const char *expected = str_ends(*text, "/") ? "the path of a file" : check_tree_path(arena, text);
    for (struct str rest = *text; rest.len > 0;)
        if (str_is_nocase(str_cut(&rest, '/'), ".git"))
            return "a path without a \".git\" part";
    return expected || text->len > 0 ? expected : "the path of a file";
}

/* The forge's own limit. */
enum { MAX_PATH_BYTES = 500 };

static const struct param param_path = {"path", .max = MAX_PATH_BYTES, .exact = true, .check = check_changed_path,
                                        .local = true};
static const struct param param_from_path = {"from_path", .max = MAX_PATH_BYTES, .exact = true,
                                             .check = check_changed_path, .local = true};
static const struct param param_content = {"content", PARAM_TEXT, .may_be_empty = true, .local = true};
static const struct param param_encoding = {"encoding", .choices = WORDS("utf-8", "base64"), .local = true};
static const struct param param_sha = {"sha", .description = "From get_file_content", .local = true};
static const struct param param_operation = {"operation", .choices = operation_names};
static const struct param param_files = {
    "files",
    PARAM_OBJECT,
    .list = true,
    .required = PARAMS(&param_path),
    .optional = PARAMS(&param_operation, &param_edits, &param_content, &param_encoding, &param_from_path, &param_sha),
    .local = true};
static const struct param param_message = {"message", PARAM_TEXT};
static const struct param param_new_branch = {"new_branch", .check = check_branch_name};
static const struct param param_signoff = {"signoff", PARAM_BOOLEAN};
static const struct param param_dry_run = {"dry_run", PARAM_BOOLEAN, .local = true};
static const struct param param_pr_title = {"pr_title", .max = 255, .local = true};
static const struct param param_pr_body = {"pr_body", PARAM_TEXT, .local = true};

#define COMMIT_PARAMS &param_branch, &param_new_branch, &param_signoff

static const struct tool tools[] = {
    {
        .name = "commit_changes",
        .summary = "Change files in one commit, optionally on new_branch with a pull request. Prefer edits: each "
                   "old_text must occur once. Replacing or deleting a whole file needs its sha.",
        .effect = EFFECT_DESTRUCTIVE,
        .listed = true,
        .required = PARAMS(&param_message, &param_files),
        .optional = PARAMS(COMMIT_PARAMS, &param_dry_run, &param_pr_title, &param_pr_body),
        .endpoint = ENDPOINT_COMMIT_FILES,
        .start = commit_changes,
    },
    {
        .name = "create_file",
        .summary = "Commit one new file. For several files, or a pull request too, use commit_changes.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_path, &param_content),
        .optional = PARAMS(&param_encoding, &param_message, COMMIT_PARAMS),
        .endpoint = ENDPOINT_COMMIT_FILES,
        .start = create_file,
    },
    {
        .name = "update_file",
        .summary = "Replace all of one file's content. To change a part of it, use commit_changes with edits.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_path, &param_content, &param_sha),
        .optional = PARAMS(&param_encoding, &param_from_path, &param_message, COMMIT_PARAMS),
        .endpoint = ENDPOINT_COMMIT_FILES,
        .start = update_file,
    },
    {
        .name = "delete_file",
        .summary = "Delete one file in a commit.",
        .effect = EFFECT_DESTRUCTIVE,
        .required = PARAMS(&param_path, &param_sha),
        .optional = PARAMS(&param_message, COMMIT_PARAMS),
        .endpoint = ENDPOINT_COMMIT_FILES,
        .start = delete_file,
    },
};

const struct tool_group tools_changes = TOOL_GROUP("code", tools);
