#include <limits.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "engine/child.h"
#include "engine/lock.h"
#include "engine/reply.h"
#include "text/lines.h"
#include "tools/catalog.h"
#include "tools/git/arguments.h"
#include "tools/git/output.h"

enum { MAX_QUOTED_OUTPUT = 4000 };

static const char *check_trailer_token(struct arena *arena, struct str *text)
{
    str_take_suffix(text, ":");
    *text = arena_str(arena, *text);
    return text->len > 0 && str_is_word(*text, "-") ? NULL : "one word, such as Reviewed-by";
}

/* Git would take the last for another branch's name; it checks the rest itself. */
static const char *check_local_branch_name(struct arena *arena, struct str *text)
{
    (void)arena;
    str_take_prefix(text, "refs/heads/");
    bool plain =
        !str_starts(*text, "-") && !str_is(*text, "@") && !strpbrk(text->data, "~^: ") && !str_contains(*text, "@{");
    return plain ? NULL : "a branch's name";
}

static const struct param param_add_paths = {"paths",      PARAM_TEXT,      "Files or folders; \".\" for all",
                                             .list = true, .max = PATH_MAX, .max_items = 1000};
static const struct param param_message = {"message", PARAM_TEXT, .max = (int64_t)MIB};
static const struct param param_token = {"token", .check = check_trailer_token};
static const struct param param_value = {"value"};
static const struct param param_trailers = {"trailers", PARAM_OBJECT, .list = true,
                                            .required = PARAMS(&param_token, &param_value)};
static const struct param param_amend = {"amend", PARAM_BOOLEAN};
static const struct param param_operation = {"operation", .choices = WORDS("create", "delete")};
static const struct param param_name = {"name", .check = check_local_branch_name};
static const struct param param_start_point = {"start_point", .check = check_revision};
static const struct param param_checkout = {"checkout", PARAM_BOOLEAN, "Switch to the new branch"};

struct change {
    struct child git, commit, merged, stranded;
};

static struct next report_added(struct call *call)
{
    const struct child *git = &STATE_OF(call, struct change)->git;
    struct row_window rows;
    row_window_init(call, &rows);
    /* Each line is add 'PATH' or remove 'PATH', with the path as it is, line breaks and all. */
    for (struct str rest = buf_str(git->output); rest.len > 0; row_window_add(&rows)) {
        bool removed = str_is(str_cut(&rest, '\''), "remove ");
        struct str path = take_line(&rest);
        while (!str_take_suffix(&path, "'\n") && rest.len > 0)
            path.len += take_line(&rest).len;
        json_put_str(rows.row, "path", path);
        json_put_flag(rows.row, "deleted", removed);
    }
    /* Status 1 is for ignored files, which git leaves out while it stages the rest. */
    if (git->status != 0)
        return call_fail(call, "git add failed%s: %s",
                         git->status == 1 && rows.seen > 0 ? " for some paths, and staged the others" : "",
                         git->errors);
    json_put_int(reply_open(call), "staged", rows.seen);
    return reply_rows(call, &rows);
}

static struct next add(struct call *call)
{
    struct change *change = CALL_STATE(call, struct change);
    if (!confine_paths(call, &param_add_paths))
        return done();
    struct buf *argv = arena_buf(call->arena);
    argv_add(argv, WORDS("add", "--verbose", "--"));
    json_each (path, arg(call, param_add_paths.name))
        argv_add(argv, WORDS(literal_pathspec(call, path->text)));
    change->git.optional = true;
    call_git(call, GIT_WRITE, argv_of(argv), STR(""), &change->git);
    return then(report_added);
}

static struct next report_commit(struct call *call)
{
    const struct change *change = STATE_OF(call, struct change);
    struct buf *out = reply_open(call);
    struct str ref = str_trim(buf_str(change->commit.output));
    json_put_str(out, "sha", str_cut(&ref, '\n'));
    if (str_take_prefix(&ref, "refs/heads/"))
        json_put_str(out, "branch", ref);
    else
        json_put_flag(out, "detached", str_is(ref, "HEAD"));
    return reply_close(call);
}

static struct next read_commit(struct call *call)
{
    struct change *change = STATE_OF(call, struct change);
    /* Hooks write to standard error; "nothing to commit" comes on standard output. */
    struct str output = str_trim(buf_str(change->git.output)), shown = utf8_head_lines(output, MAX_QUOTED_OUTPUT);
    if (change->git.status != 0)
        return call_fail(call, "git commit failed with status %d.%s\n%s%s%.*s%s", change->git.status,
                         output.len == 0 && !*change->git.errors ? " A hook refused it without saying why." : "",
                         change->git.errors, *change->git.errors && output.len > 0 ? "\n" : "", STR_ARG(shown),
                         shown.len < output.len ? "[the rest is left out]" : "");
    change->commit.optional = true;
    call_git(call, GIT_READ, WORDS("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), STR(""), &change->commit);
    return then(report_commit);
}

static struct next commit(struct call *call)
{
    struct change *change = CALL_STATE(call, struct change);
    struct buf *argv = arena_buf(call->arena);
    /* Any other clean-up could drop a line such as "#12 is fixed". */
    argv_add(argv, WORDS("commit", "--quiet", "--cleanup=whitespace", "--file=-",
                         arg_bool(call, param_amend.name) ? "--amend" : NULL));
    json_each (trailer, arg(call, param_trailers.name))
        argv_add(argv, WORDS(arena_printf(call->arena, "--trailer=%s=%s", json_get_cstr(trailer, param_token.name),
                                          json_get_cstr(trailer, param_value.name))));
    change->git.optional = true;
    call_git(call, GIT_WRITE, argv_of(argv), arg_str(call, param_message.name), &change->git);
    return then(read_commit);
}

static const char *branch_ref(struct call *call)
{
    return arena_printf(call->arena, "refs/heads/%s", arg_cstr(call, param_name.name));
}

static void read_tip(struct call *call, struct change *change)
{
    change->commit.optional = true;
    call_git(call, GIT_READ, WORDS("show-ref", "--verify", "--hash", branch_ref(call)), STR(""), &change->commit);
}

static struct next report_branch(struct call *call)
{
    const struct change *change = STATE_OF(call, struct change);
    struct buf *out = reply_open(call);
    json_put_str(out, arg_is(call, param_operation.name, "create") ? "created" : "deleted",
                 arg_str(call, param_name.name));
    json_put_cstr(out, "sha", child_text(call, &change->commit));
    json_put_flag(out, "checked_out", arg_bool(call, param_checkout.name));
    return reply_close(call);
}

static struct next read_created(struct call *call)
{
    read_tip(call, STATE_OF(call, struct change));
    return then(report_branch);
}

static struct next create_branch(struct call *call)
{
    struct change *change = STATE_OF(call, struct change);
    const char *name = arg_cstr(call, param_name.name), *start = arg_cstr(call, param_start_point.name);
    if (change->stranded.output && change->stranded.output->len > 0)
        return call_fail(call,
                         "Switching would leave the commit %s on no branch. First create a branch without "
                         "\"start_point\", to keep it.",
                         child_text(call, &change->stranded));
    /* Left to itself, a switch overwrites ignored files that the other branch tracks. */
    call_git(call, GIT_WRITE,
             arg_bool(call, param_checkout.name)
                 ? WORDS("switch", "--quiet", "--no-overwrite-ignore", "--create", name, start)
                 : WORDS("branch", "--quiet", name, start),
             STR(""), &change->git);
    return then(read_created);
}

/* Commits made on a detached HEAD are lost to sight once it moves. */
static struct next find_stranded(struct call *call)
{
    struct change *change = STATE_OF(call, struct change);
    const char *start = arg_cstr(call, param_start_point.name);
    if (start && arg_bool(call, param_checkout.name))
        call_git(call, GIT_READ,
                 WORDS("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--not", "--branches", "--tags",
                       "--remotes", start, "--"),
                 STR(""), &change->stranded);
    return then(create_branch);
}

static struct next delete_if_merged(struct call *call)
{
    struct change *change = STATE_OF(call, struct change);
    const char *name = arg_cstr(call, param_name.name);
    if (change->commit.status != 0)
        return call_fail(call, "There is no local branch %s.", quoted(call->arena, str_of(name)));
    if (change->merged.status != 0)
        return call_fail(call, "The branch %s is not merged into HEAD, so it was not deleted.",
                         quoted(call->arena, str_of(name)));
    call_git(call, GIT_WRITE, WORDS("branch", "--quiet", "--delete", name), STR(""), &change->git);
    return then(report_branch);
}

static struct next change_branch(struct call *call)
{
    struct change *change = CALL_STATE(call, struct change);
    if (arg_is(call, param_operation.name, "create"))
        return then(find_stranded);
    if (arg(call, param_start_point.name) || arg_bool(call, param_checkout.name))
        return call_fail(call, "\"start_point\" and \"checkout\" go only with the operation create.");
    read_tip(call, change);
    /* Git's own test is weaker: it passes a branch that was merely pushed. */
    change->merged.optional = true;
    call_git(call, GIT_READ, WORDS("merge-base", "--is-ancestor", branch_ref(call), "HEAD"), STR(""), &change->merged);
    return then(delete_if_merged);
}

/* Git fails, rather than waits, when another process holds its index. */
static struct next in_turn(struct call *call, step *successor)
{
    call_lock(call, "git");
    return then(successor);
}

static struct next start_add(struct call *call)
{
    return in_turn(call, add);
}

static struct next start_commit(struct call *call)
{
    return in_turn(call, commit);
}

static struct next start_branch(struct call *call)
{
    return in_turn(call, change_branch);
}

static const struct tool tools[] = {
    {
        .name = "git_add",
        .summary = "Stage local changes, deletions included.",
        .effect = EFFECT_WRITE,
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .idempotent = true,
        .required = PARAMS(&param_add_paths),
        .start = start_add,
    },
    {
        .name = "git_commit",
        .summary = "Commit what is staged, locally, with the repository's hooks and signing. Nothing is pushed.",
        .effect = EFFECT_WRITE,
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .required = PARAMS(&param_message),
        .optional = PARAMS(&param_trailers, &param_amend),
        .start = start_commit,
    },
    {
        .name = "git_branch",
        .summary = "Create or delete a local branch. An unmerged branch is not deleted.",
        .effect = EFFECT_DESTRUCTIVE,
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .required = PARAMS(&param_operation, &param_name),
        .optional = PARAMS(&param_start_point, &param_checkout),
        .start = start_branch,
    },
};

const struct tool_group tools_git_writes = TOOL_GROUP("git", tools);
