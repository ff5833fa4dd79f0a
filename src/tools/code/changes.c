/*  take the branch's turn --> read the target, and try the changes by the branch's name
 *      --> (unless that was verified) work them out at its commit --> apply .gitattributes --+--> dry run
 *                                                                                            +--> write --> answer */
#include "base/json_write.h"
#include "engine/fan_out.h"
#include "engine/reply.h"
#include "ops/blobs.h"
#include "ops/branches.h"
#include "ops/text_edits.h"
#include "tools/catalog.h"
#include "tools/code/change_attributes.h"
#include "tools/code/change_body.h"
#include "tools/code/change_report.h"
#include "tools/code/commit_patch.h"
#include "tools/code/commit_write.h"

struct commit {
    struct change_set set;
    struct commit_target target;
    struct outcome trial;
    struct commit_write write;
    struct replacement *replacements; /* one for each change, if they go as a patch */
    struct buf *notes;                /* an open object with the reply's members about files */
};

static struct next answer_commit(struct call *call)
{
    const struct commit *commit = STATE_OF(call, struct commit);
    struct buf *out = reply_open(call);
    commit_write_add(out, &commit->write);
    json_put(out, "files", json_get(commit->write.written.json, "files"));
    if (commit->notes->len > 1)
        json_add_raw(out, str_skip(buf_str(commit->notes), 1));
    return reply_close(call);
}

static struct next send_commit(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    json_put(commit->write.body, "message", arg(call, "message"));
    json_put(commit->write.body, "signoff", arg(call, "signoff"));
    call_write_commit(call, &commit->write);
    return then(answer_commit);
}

/* The reply to a patch names no files, so their SHAs are noted here. */
static struct next note_files(struct call *call)
{
    const struct commit *commit = STATE_OF(call, struct commit);
    json_open_at(commit->notes, "files", '[');
    for (size_t i = 0; i < commit->set.count; i++) {
        const struct tree_entry *added = &commit->replacements[i].added;
        buf_free(commit->set.changes[i].after);
        if (added->kind == ENTRY_ABSENT)
            continue;
        json_open(commit->notes, '{');
        json_put_str(commit->notes, "path", added->path);
        json_put_cstr(commit->notes, "sha", added->sha);
        json_close(commit->notes, '}');
    }
    json_close(commit->notes, ']');
    return then(send_commit);
}

static struct next encode_patch(struct call *call)
{
    const struct commit *commit = STATE_OF(call, struct commit);
    call_encode_patch(call, commit->replacements, commit->set.count, commit->write.body);
    return then(note_files);
}

static void prepare_replacement(struct call *worker, void *context, size_t index)
{
    const struct commit *commit = context;
    const struct change *change = &commit->set.changes[index];
    struct replacement *file = &commit->replacements[index];
    if (change_has_effect(change))
        *file = (struct replacement){*change->source,
                                     {change->path, .kind = change_kind_after(change), .sha = change->source->sha}};
    if (file->added.kind != ENTRY_ABSENT && !change_keeps_content(change)) {
        file->content = change->after;
        call_hash_blob(worker, worker->arena, buf_str(change->after), commit->target.head, &file->added.sha);
    }
    buf_free(change->before);
}

static struct next write_commit(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    const struct change_set *set = &commit->set;
    bool has_effect = false, as_patch = changes_need_patch(set);
    for (size_t i = 0; i < set->count; i++)
        has_effect |= change_has_effect(&set->changes[i]);
    if (!has_effect) {
        put_file_notes(call, reply_open(call), set);
        json_put_cstr(&call->reply->head, "note",
                      "The files are already so: no commit, branch or pull request was made.");
        return reply_close(call);
    }
    json_open(commit->notes, '{');
    put_file_notes(call, commit->notes, set);
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');

    commit->write = (struct commit_write){&commit->target, as_patch ? ENDPOINT_COMMIT_PATCH : ENDPOINT_COMMIT_FILES,
                                          body, set->entries, set->entry_count};
    if (!as_patch) {
        call_encode_changes(call, set, body);
        return then(send_commit);
    }
    commit->replacements = ARENA_ARRAY(call->arena, struct replacement, set->count);
    call_fan_out(call, set->count, 1, prepare_replacement, commit);
    return then(encode_patch);
}

static struct next answer_dry_run(struct call *call)
{
    const struct commit *commit = STATE_OF(call, struct commit);
    call_reply_dry_run(call, &commit->set, commit->target.head);
    return done();
}

static struct next apply_attributes(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    if (!commit->target.head && changes_need_patch(&commit->set))
        return call_fail(call, "The forge cannot make a file executable in a repository's first commit. Commit it "
                               "without \"executable\", and then again with only that. Nothing was changed.");
    call_apply_attributes(call, &commit->set, commit->target.head);
    return commit->set.for_diff ? then(answer_dry_run) : call_yield(call, write_commit);
}

static struct next work_out(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    if (commit->trial.error)
        return call_fail_with(call, &commit->trial);
    if (commit->set.for_diff || commit->set.is_unverified)
        call_work_out_changes(call, &commit->set, commit->target.head);
    return then(apply_attributes);
}

/* A dry run names the parent that its diff applies to, so it reads nothing by the branch's name. */
static struct next read_target(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    call_read_target(call, &commit->target);
    commit->set.for_diff = arg_bool(call, "dry_run");
    if (!commit->set.for_diff)
        call_try_changes(call, &commit->set, commit->target.branch, &commit->trial);
    return then(work_out);
}

static struct next commit_files(struct call *call, const struct json *files)
{
    struct commit *commit = CALL_STATE(call, struct commit);
    commit->notes = arena_buf(call->arena);
    if (change_set_read(call, &commit->set, files))
        call_lock_target(call, &commit->target, arg_cstr(call, "new_branch"));
    return then(read_target);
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
static const struct param param_executable = {"executable", PARAM_BOOLEAN};
static const struct param param_files = {"files",
                                         PARAM_OBJECT,
                                         .list = true,
                                         .required = PARAMS(&param_path),
                                         .optional =
                                             PARAMS(&param_operation, &param_edits, &param_content, &param_encoding,
                                                    &param_from_path, &param_sha, &param_executable),
                                         .local = true};
static const struct param param_message = {"message", PARAM_TEXT};
static const struct param param_signoff = {"signoff", PARAM_BOOLEAN};
static const struct param param_pr_repo = {"pr_repo", .description = "owner/repo; default: a fork's parent",
                                           .local = true};

#define COMMIT_PARAMS &param_branch, &param_new_branch, &param_signoff

static const struct tool tools[] = {
    {
        .name = "commit_changes",
        .summary = "Change files in one commit, optionally on new_branch with a pull request. Prefer edits: each "
                   "old_text must occur once. Replacing or deleting a whole file needs its sha.",
        .keywords = "edit patch multiple push write modify executable",
        .effect = EFFECT_DESTRUCTIVE,
        .listed = true,
        .required = PARAMS(&param_message, &param_files),
        .optional = PARAMS(COMMIT_PARAMS, &param_dry_run, &param_pr_title, &param_pr_body, &param_pr_repo),
        .endpoint = ENDPOINT_COMMIT_FILES,
        .start = commit_changes,
    },
    {
        .name = "create_file",
        .summary = "Commit one new file. For several files, or a pull request too, use commit_changes.",
        .keywords = "commit",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_path, &param_content),
        .optional = PARAMS(&param_encoding, &param_message, COMMIT_PARAMS),
        .endpoint = ENDPOINT_COMMIT_FILES,
        .start = create_file,
    },
    {
        .name = "update_file",
        .summary = "Replace all of one file's content. To change a part of it, use commit_changes with edits.",
        .keywords = "overwrite contents commit move",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_path, &param_content, &param_sha),
        .optional = PARAMS(&param_encoding, &param_from_path, &param_message, COMMIT_PARAMS),
        .endpoint = ENDPOINT_COMMIT_FILES,
        .start = update_file,
    },
    {
        .name = "delete_file",
        .summary = "Delete one file in a commit.",
        .keywords = "commit",
        .effect = EFFECT_DESTRUCTIVE,
        .required = PARAMS(&param_path, &param_sha),
        .optional = PARAMS(&param_message, COMMIT_PARAMS),
        .endpoint = ENDPOINT_COMMIT_FILES,
        .start = delete_file,
    },
};

const struct tool_group tools_changes = TOOL_GROUP("code", tools);
