/* git_add and git_commit.
 *
 *  add:     lock --> run git --> answer
 *  commit:  lock --> (add the trailers to the message) --> run git --> read HEAD --> answer */
#include <limits.h>

#include "base/json_write.h"
#include "base/utf8.h"
#include "engine/reply.h"
#include "text/lines.h"
#include "tools/catalog.h"
#include "tools/git/arguments.h"
#include "tools/git/worktree.h"

enum { MAX_QUOTED_OUTPUT = 4000 };

static const char *check_trailer_token(struct arena *arena, struct str *text)
{
    str_take_suffix(text, ":");
    *text = arena_str(arena, *text);
    return text->len > 0 && str_is_word(*text, "-") ? NULL : "one word, such as Reviewed-by";
}

static const struct param param_add_paths = {"paths",      PARAM_TEXT,      "Files or folders; \".\" for all",
                                             .list = true, .max = PATH_MAX, .max_items = 1000};
static const struct param param_message = {"message", PARAM_TEXT, .max = (int64_t)MIB};
static const struct param param_token = {"token", .check = check_trailer_token};
static const struct param param_value = {"value"};
static const struct param param_trailers = {"trailers", PARAM_OBJECT, .list = true,
                                            .required = PARAMS(&param_token, &param_value)};
static const struct param param_amend = {"amend", PARAM_BOOLEAN};

struct change {
    struct child trailers, git, commit;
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
    call_read_head(call, &change->commit);
    return then(report_commit);
}

static struct next commit(struct call *call)
{
    struct change *change = STATE_OF(call, struct change);
    if (change->trailers.status != 0)
        return call_fail(call, "git could not add the trailers: %s", change->trailers.errors);
    change->git.optional = true;
    /* Any other clean-up could drop a line such as "#12 is fixed". */
    call_git(call, GIT_WRITE,
             WORDS("commit", "--quiet", "--cleanup=whitespace", "--file=-",
                   arg_bool(call, param_amend.name) ? "--amend" : NULL),
             change->trailers.output ? buf_str(change->trailers.output) : arg_str(call, param_message.name),
             &change->git);
    return then(read_commit);
}

/* `git commit --trailer` puts them before closing lines that start with "#", and in older versions before a "---". */
static struct next add_trailers(struct call *call)
{
    struct change *change = CALL_STATE(call, struct change);
    struct buf *argv = arena_buf(call->arena), *message = arena_buf(call->arena);
    if (json_count(arg(call, param_trailers.name)) == 0)
        return then(commit);
    argv_add(argv, WORDS("-c", "core.commentChar=\1", "interpret-trailers", "--no-divider"));
    json_each (trailer, arg(call, param_trailers.name))
        argv_add(argv, WORDS(arena_printf(call->arena, "--trailer=%s=%s", json_get_cstr(trailer, param_token.name),
                                          json_get_cstr(trailer, param_value.name))));
    buf_add(message, arg_str(call, param_message.name));
    if (!str_ends(buf_str(message), "\n"))
        buf_add_char(message, '\n');
    change->trailers.optional = true;
    call_git(call, GIT_WRITE, argv_of(argv), buf_str(message), &change->trailers);
    return then(commit);
}

static const struct tool tools[] = {
    {
        .name = "git_add",
        .summary = "Stage local changes, deletions included.",
        .keywords = "stage local",
        .effect = EFFECT_WRITE,
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .idempotent = true,
        .required = PARAMS(&param_add_paths),
        .start = add,
    },
    {
        .name = "git_commit",
        .summary = "Commit what is staged, locally, with the repository's hooks and signing. Nothing is pushed.",
        .keywords = "local",
        .effect = EFFECT_WRITE,
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .required = PARAMS(&param_message),
        .optional = PARAMS(&param_trailers, &param_amend),
        .start = add_trailers,
    },
};

const struct tool_group tools_git_writes = TOOL_GROUP("git", tools);
