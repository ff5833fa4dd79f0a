/* git_show_file. */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/child.h"
#include "engine/reply.h"
#include "ops/windows.h"
#include "text/escape.h"
#include "text/lines.h"
#include "tools/git/arguments.h"
#include "tools/git/steps.h"

enum { MAX_POINTER_BYTES = 1024 };

struct file {
    struct child git, commit;
    struct line_window *window;
    const char *revision;
    struct buf *heading; /* "SHA TYPE SIZE", or "NAME missing" */
    struct buf *start;
    struct str sha, type;
    int64_t size, unread;
    bool in_content;
};

static void read_heading(struct file *file)
{
    struct str words = str_trim(buf_str(file->heading));
    if (str_ends(words, " missing") || str_ends(words, " ambiguous"))
        return;
    file->sha = str_cut(&words, ' ');
    file->type = str_cut(&words, ' ');
    str_to_int(words, &file->size);
    file->unread = file->size;
}

static bool on_object(void *context, struct str bytes)
{
    struct file *file = context;
    if (!file->in_content) {
        buf_add(file->heading, take_line(&bytes));
        file->in_content = str_ends(buf_str(file->heading), "\n");
        if (!file->in_content)
            return true;
        read_heading(file);
    }
    bytes = str_head(bytes, (size_t)file->unread);
    file->unread -= (int64_t)bytes.len;
    if (file->size <= MAX_POINTER_BYTES)
        buf_add(file->start, bytes);
    return str_is(file->type, "blob") && line_window_feed(file->window, bytes);
}

static struct next report_file(struct call *call)
{
    const struct file *file = STATE_OF(call, struct file);
    const char *path = quoted(call->arena, arg_str(call, param_git_path.name));
    const char *revision = quoted(call->arena, str_of(file->revision));
    bool has_commit = file->commit.output && file->commit.status == 0;
    if (str_is(file->type, "tree"))
        return call_fail(call, "%s is a directory at %s, not a file.", path, revision);
    if (!str_is(file->type, "blob"))
        return has_commit
                   ? call_fail(call, "There is no file %s at %s. Paths start at the checkout's root.", path, revision)
                   : call_fail(call, "The checkout has no branch, tag or commit %s.", revision);
    struct buf *out = reply_open(call);
    json_put_str(out, "sha", file->sha);
    json_put_int(out, "size", file->size);
    if (is_lfs_pointer(buf_str(file->start)))
        json_put_cstr(out, "lfs_pointer",
                      "This only stands for a file in Git LFS; get_file_content reads the real one.");
    return reply_lines(call, file->window,
                       has_commit ? pin_argument(call, param_git_revision.name, child_text(call, &file->commit))
                                  : NULL);
}

/* The commit matters only to explain a miss, and to keep the next page on the same content. */
static struct next resolve_if_needed(struct call *call)
{
    struct file *file = STATE_OF(call, struct file);
    struct str kept = buf_str(file->window->kept);
    file->commit.optional = true;
    if (!str_is(file->type, "blob") || escape_fit(kept, file->window->range.budget).len < kept.len)
        call_git(call, GIT_READ,
                 WORDS("rev-parse", "--quiet", "--verify", arena_printf(call->arena, "%s^{commit}", file->revision)),
                 STR(""), &file->commit);
    return then(report_file);
}

struct next git_show_file_start(struct call *call)
{
    struct file *file = CALL_STATE(call, struct file);
    *file = (struct file){{on_object, file},
                          .window = call_line_window(call),
                          arg(call, param_git_revision.name) ? arg_cstr(call, param_git_revision.name) : "HEAD",
                          arena_buf(call->arena),
                          arena_buf(call->arena)};
    if (!confine_paths(call, &param_git_path))
        return done();
    const char *path = arg_cstr(call, param_git_path.name);
    if (strpbrk(path, "\r\n"))
        return call_fail(call, "The argument \"path\" must be on one line.");
    const char *object = arena_printf(call->arena, "%s:%s\n", file->revision, strcmp(path, ".") == 0 ? "" : path);
    call_git(call, GIT_READ, WORDS("cat-file", "--batch"), str_of(object), &file->git);
    return then(resolve_if_needed);
}
