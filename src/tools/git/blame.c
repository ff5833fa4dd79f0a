/* git_blame. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/checkout.h"
#include "engine/child.h"
#include "engine/reply.h"
#include "ops/windows.h"
#include "tools/git/arguments.h"
#include "tools/git/steps.h"

struct blame {
    struct child git;
    struct line_window *window;
    bool is_shallow;
};

static bool on_blame(void *window, struct str bytes)
{
    return line_window_feed(window, bytes);
}

static struct next report_blame(struct call *call)
{
    const struct blame *blame = STATE_OF(call, struct blame);
    /* The end of a range is not known to be the file's. */
    blame->window->stopped |= blame->window->range.end_line > 0;
    struct str shown = buf_str(blame->window->kept);
    json_put_cstr(reply_open(call), "shallow",
                  blame->is_shallow && (str_starts(shown, "^") || str_contains(shown, "\n^"))
                      ? "This clone's history is cut off. A line marked ^ is from that commit or an earlier one, so "
                        "its author and date are unknown. get_blame has the whole history."
                      : NULL);
    return reply_lines(call, blame->window, NULL);
}

enum place { MISSING, INSIDE, BEYOND_LINK };

static enum place place_of(struct call *call, struct str path)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    char real[PATH_MAX];
    const char *whole = checkout ? arena_printf(call->arena, "%s/%.*s", checkout->root, STR_ARG(path)) : "";
    return !realpath(whole, real) ? MISSING : strcmp(real, whole) == 0 ? INSIDE : BEYOND_LINK;
}

/* Left to itself, git fails on a missing one, and quotes the first line of whatever file a link in its place names. */
static void add_ignore_files(struct call *call, struct buf *argv)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    argv_add(argv, WORDS("--no-ignore-revs-file"));
    for (const struct git_setting *setting = checkout ? checkout->settings : NULL; setting; setting = setting->next) {
        if (strcmp(setting->key, "blame.ignorerevsfile") != 0)
            continue;
        struct str path = str_of(setting->value);
        /* An empty value clears the earlier ones. */
        if (path.len == 0)
            return;
        str_take_prefix(&path, "./");
        if (place_of(call, path) == INSIDE)
            argv_add(argv, WORDS("--ignore-revs-file", setting->value));
    }
}

struct next git_blame_start(struct call *call)
{
    struct blame *blame = CALL_STATE(call, struct blame);
    blame->window = call_line_window(call);
    blame->git = (struct child){on_blame, blame->window};
    if (!confine_paths(call, &param_git_path))
        return done();
    const char *path = arg_cstr(call, param_git_path.name), *revision = arg_cstr(call, param_git_revision.name);
    /* Blame reads the working file, and would follow a tracked folder that has since become a link. */
    const char *slash = strrchr(path, '/');
    if (!revision && slash && place_of(call, (struct str){path, (size_t)(slash - path)}) == BEYOND_LINK)
        return call_fail(call, "%s lies beyond a symbolic link.", quoted(call->arena, str_of(path)));
    const struct line_range *range = &blame->window->range;
    /* Git is asked only for the range, while the window counts from the file's top. */
    blame->window->breaks_seen = range->start_line - 1;
    struct buf *argv = arena_buf(call->arena);
    blame->is_shallow = checkout_shallow_commits(call->arena, target_checkout(call->engine, call->caller)).len > 0;
    argv_add(argv, WORDS("blame", "--no-textconv", "--no-progress", "--date=short",
                         blame->is_shallow ? "--no-root" : "--root"));
    add_ignore_files(call, argv);
    if (range->start_line > 1 || range->end_line > 0)
        argv_add(argv, WORDS(arena_printf(call->arena, "-L%" PRId64 ",%s", range->start_line,
                                          range->end_line > 0 ? arg_cstr(call, param_end_line.name) : "")));
    argv_add(argv, WORDS(revision));
    argv_add(argv, WORDS("--", path));
    call_git(call, GIT_READ, argv_of(argv), STR(""), &blame->git);
    return then(report_blame);
}
