/*  take the branch's turn --> read the target, the committer and the commit or pull request
 *      --> (a pull request's head, and its commits) --> merge the trees --> write --> answer */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "ops/branches.h"
#include "ops/ci_target.h"
#include "ops/refs.h"
#include "tools/catalog.h"
#include "tools/code/commit_patch.h"
#include "tools/code/commit_write.h"
#include "tools/code/tree_merge.h"

enum { MAX_NAMED_FILES = 50, SHORT_SHA_DIGITS = 10, MAX_PULL_COMMITS = 250 };

struct pick {
    struct commit_target target;
    struct response self, privacy, commit, pull;
    const char *sha; /* of the commit, or of the pull request's head */
    struct rows pull_commits;
    struct tree_merge merge;
    struct commit_write write;
};

static const char *status_of(const struct merged_file *file)
{
    if (!file->ours->kind || !file->result.kind)
        return file->result.kind ? "added" : "deleted";
    return str_equal(file->ours->path, file->result.path) ? "modified" : "renamed";
}

static size_t count_changes(const struct tree_merge *merge)
{
    size_t count = 0;
    for (size_t i = 0; i < merge->count; i++)
        count += merged_file_changes(&merge->files[i]);
    return count;
}

static void add_files(struct buf *out, const struct tree_merge *merge)
{
    json_put_size(out, "changed_files", count_changes(merge));
    json_open_at(out, "files", '[');
    for (size_t i = 0, named = 0; i < merge->count && named < MAX_NAMED_FILES; i++) {
        if (!merged_file_changes(&merge->files[i]))
            continue;
        json_open(out, '{');
        json_put_str(out, "path", merge->files[i].result.path);
        json_put_cstr(out, "status", status_of(&merge->files[i]));
        json_close(out, '}');
        named++;
    }
    json_close(out, ']');
}

static bool is_of_unmerged_pull(const struct pick *pick)
{
    return pick->pull.json && !json_get_bool(pick->pull.json, "merged");
}

static struct next answer(struct call *call)
{
    const struct pick *pick = STATE_OF(call, struct pick);
    struct buf *out = reply_open(call);
    if (pick->write.target) {
        commit_write_add(out, &pick->write);
    } else {
        json_put_flag(out, "dry_run", arg_bool(call, "dry_run"));
        json_put_cstr(out, "parent", pick->target.head);
    }
    if (is_of_unmerged_pull(pick))
        json_put_bool(out, "merged", false);
    if (count_changes(&pick->merge) > 0)
        add_files(out, &pick->merge);
    else
        json_put_cstr(out, "note", "The branch is already so: no commit, branch or pull request was made.");
    return reply_close(call);
}

/* The words are git's own, which other programs look for. */
static const char *message_of(struct call *call, const struct pick *pick)
{
    const struct json *pull = pick->pull.json;
    struct str message = str_trim(json_get_str(pick->commit.json, "message")), rest = message;
    struct str subject = str_cut(&rest, '\n');
    const char *sha = json_get_bool(pull, "merged") && json_get(pull, "merge_commit_sha")
                          ? json_get_cstr(pull, "merge_commit_sha")
                          : pick->sha;
    if (pull)
        message = subject = str_of(
            arena_printf(call->arena, "%s (#%" PRId64 ")", json_get_str(pull, "title").data, arg_int(call, "index")));
    return arg_bool(call, "revert")
               ? arena_printf(call->arena, "Revert \"%.*s\"\n\nThis reverts commit %s.", STR_ARG(subject), sha)
               : arena_printf(call->arena, "%.*s\n\n(cherry picked from commit %s)", STR_ARG(message), sha);
}

static void add_person(struct buf *body, const char *role, struct str name, struct str email)
{
    json_open_at(body, role, '{');
    json_put_str(body, "name", name);
    json_put_str(body, "email", email);
    json_close(body, '}');
}

/* Given an author alone, the forge makes them the committer too, so the caller has to be named. The API shows callers
 * their own address even when they keep it private, and does not show the stand-in that the forge uses for it. */
static void add_people(struct call *call, struct buf *body, const struct pick *pick)
{
    const struct json *source = pick->pull.json && pick->pull_commits.count > 0 ? pick->pull_commits.json->last
                                                                                : pick->commit.json,
                      *self = pick->self.json;
    add_person(body, "author", json_get_str(source, "name"), json_get_str(source, "email"));
    json_open_at(body, "dates", '{');
    json_put(body, "author", json_get(source, "date"));
    json_close(body, '}');
    if (!json_get(self, "login"))
        return;
    bool shows_email = str_is(json_get_str(pick->privacy.json, "hide_email"), "false");
    add_person(body, "committer", json_get_str(self, json_get(self, "full_name") ? "full_name" : "login"),
               shows_email ? json_get_str(self, "email")
                           : str_of(arena_printf(call->arena, "%s@noreply.%s", json_get_cstr(self, "login"),
                                                 call->forge->connection->base.host)));
}

/* The repository is named, because a fork's pull request opens in its parent, where the number means another. */
static const char *default_pull_body(struct call *call, const struct pick *pick)
{
    const char *verb = arg_bool(call, "revert") ? "Reverts" : "Backports";
    return pick->pull.json
               ? arena_printf(call->arena, "%s %s#%" PRId64 ".", verb, call_repository(call), arg_int(call, "index"))
               : arena_printf(call->arena, "%s commit %s.", verb, pick->sha);
}

static struct next write_commit(struct call *call)
{
    struct pick *pick = STATE_OF(call, struct pick);
    struct buf *body = pick->write.body;
    json_put_cstr(body, "message", message_of(call, pick));
    if (!arg_bool(call, "revert"))
        add_people(call, body, pick);
    if (!arg(call, "pr_body"))
        pick->target.pull.body = str_of(default_pull_body(call, pick));

    call_write_commit(call, &pick->write);
    return then(answer);
}

static struct next encode_patch(struct call *call)
{
    struct pick *pick = STATE_OF(call, struct pick);
    struct replacement *replacements = ARENA_ARRAY(call->arena, struct replacement, pick->merge.count);
    size_t count = 0;
    for (const struct merged_file *file = pick->merge.files; file < pick->merge.files + pick->merge.count; file++)
        if (merged_file_changes(file))
            replacements[count++] = (struct replacement){*file->ours, file->result, file->content};
    pick->write = (struct commit_write){&pick->target, ENDPOINT_COMMIT_PATCH, arena_buf(call->arena),
                                        pick->merge.entries, pick->merge.entry_count};
    json_open(pick->write.body, '{');
    call_encode_patch(call, replacements, count, pick->write.body);
    return then(write_commit);
}

static struct next check_conflicts(struct call *call)
{
    const struct pick *pick = STATE_OF(call, struct pick);
    struct buf *conflicts = arena_buf(call->arena);
    size_t count = 0;
    for (const struct merged_file *file = pick->merge.files; file < pick->merge.files + pick->merge.count; file++)
        if (file->conflict && ++count <= MAX_NAMED_FILES)
            buf_printf(conflicts, "%s%s (%s)", count > 1 ? ", " : "", quoted(call->arena, file->result.path),
                       file->conflict);
    if (count > 0)
        return call_fail(call,
                         "The change conflicts with the branch %s in %zu file%s: %s. Make it with commit_changes, or "
                         "with git. Nothing was changed.",
                         quoted(call->arena, str_of(pick->target.branch)), count, count > 1 ? "s" : "",
                         buf_cstr(conflicts));
    return count_changes(&pick->merge) == 0 || arg_bool(call, "dry_run") ? then(answer) : then(encode_patch);
}

/* A merge commit is taken against its first parent, and a pull request as all that its head has beyond its base. */
static struct next merge_trees(struct call *call)
{
    struct pick *pick = STATE_OF(call, struct pick);
    const struct json *pull = pick->pull.json;
    const char *before =
        json_text(pull ? json_get(pull, "merge_base") : json_first(json_get(pick->commit.json, "parents"))).data;
    if (!pick->target.head || !is_full_sha(str_of(pick->sha)) || (pull && !is_full_sha(str_of(before))) ||
        (!pull && !json_get(pick->commit.json, "sha")))
        return call_fail(call, "The forge does not say which commits are concerned. Nothing was changed.");
    if (pull && strcmp(before, pick->sha) == 0)
        return call_fail(call, "The pull request's base already holds its commits, so the forge no longer says which "
                               "they are. Give each as \"sha\". Nothing was changed.");
    before = *before ? before : NULL;
    bool reverts = arg_bool(call, "revert");
    pick->merge = (struct tree_merge){reverts ? pick->sha : before, reverts ? before : pick->sha, pick->target.head};
    call_merge_trees(call, &pick->merge);
    if (pull && !reverts)
        call_list(call,
                  &(struct listing){{ENDPOINT_AUTHORSHIP_BETWEEN, VARS({"base", before}, {"head", pick->sha})},
                                    .take = MAX_PULL_COMMITS},
                  &pick->pull_commits);
    return then(check_conflicts);
}

static struct next read_source(struct call *call)
{
    struct pick *pick = STATE_OF(call, struct pick);
    if (arg_bool(call, "revert") && is_of_unmerged_pull(pick))
        return call_fail(call,
                         "Pull request %" PRId64
                         " is not merged, so it cannot be reverted. If its change reached the branch in another way, "
                         "give that commit as \"sha\". Nothing was changed.",
                         arg_int(call, "index"));
    pick->sha = ref_commit(call, "sha");
    call_read_target(call, &pick->target);
    if (pick->sha)
        call_fetch(call, &(struct request){ENDPOINT_AUTHORSHIP}, &pick->commit);
    else
        call_read_pull_head(call, pick->pull.json, &pick->sha);
    if (!arg_bool(call, "revert") && !arg_bool(call, "dry_run")) {
        call_fetch(call, &(struct request){ENDPOINT_SELF, .tolerate = HTTP_STATUS_FORBIDDEN}, &pick->self);
        call_fetch(call, &(struct request){ENDPOINT_EMAIL_PRIVACY, .tolerate = HTTP_STATUS_FORBIDDEN}, &pick->privacy);
    }
    return then(merge_trees);
}

/* With pr_title, `branch` is the base of the pull request, so the commit needs a branch of its own. */
static const char *new_branch_of(struct call *call)
{
    if (arg(call, "new_branch") || !arg(call, "pr_title"))
        return arg_cstr(call, "new_branch");
    struct str source =
        arg(call, "index") ? arg_str(call, "index") : str_head(str_of(ref_commit(call, "sha")), SHORT_SHA_DIGITS);
    return arena_printf(call->arena, "%s-%.*s-on-%s", arg_bool(call, "revert") ? "revert" : "backport", STR_ARG(source),
                        arg_cstr(call, "branch"));
}

static struct next cherry_pick(struct call *call)
{
    struct pick *pick = CALL_STATE(call, struct pick);
    if (!arg(call, "sha") == !arg(call, "index"))
        return call_fail(call, "Give either \"sha\", for a commit, or \"index\", for a pull request.");
    call_lock_target(call, &pick->target, new_branch_of(call));
    if (arg(call, "index"))
        call_read_pull(call, arg_int(call, "index"), &pick->pull);
    return then(read_source);
}

static const struct param param_commit = {"sha", .prepare = prepare_ref, .local = true};
static const struct param param_pull = {"index", PARAM_INTEGER, "A pull request, instead of sha", .numbered = true,
                                        .local = true};
static const struct param param_revert = {"revert", PARAM_BOOLEAN, .local = true};

static const struct tool tools[] = {
    {
        .name = "cherry_pick",
        .summary = "Backport a commit or a pull request to branch, or revert it there, as one commit. With pr_title it "
                   "goes on a new branch, with a pull request. A conflict changes nothing.",
        .keywords = "backport revert undo port apply stable commit maintenance",
        .effect = EFFECT_DESTRUCTIVE,
        .required = PARAMS(&param_branch),
        .optional = PARAMS(&param_commit, &param_pull, &param_new_branch, &param_revert, &param_pr_title,
                           &param_pr_body, &param_dry_run),
        .endpoint = ENDPOINT_COMMIT_PATCH,
        .start = cherry_pick,
    },
};

const struct tool_group tools_cherry_pick = TOOL_GROUP("code", tools);
