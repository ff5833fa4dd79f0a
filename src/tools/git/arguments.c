#include "tools/git/arguments.h"

#include <limits.h>

#include "base/suggest.h"
#include "engine/checkout.h"
#include "ops/windows.h"
#include "platform/platform.h"

const struct param param_git_path = {"path", PARAM_TEXT, .max = PATH_MAX};
const struct param param_git_revision = {"rev", .check = check_revision};

const char *check_revision_or_range(struct arena *arena, struct str *text)
{
    (void)arena;
    /* git diff compares any two files when its arguments look like paths outside the repository. */
    bool is_path = str_starts(*text, "/") || str_contains(*text, "../") || str_is(*text, "..") ||
                   path_has_windows_syntax(text->data, text->len);
    return str_starts(*text, "-") || is_path ? "a revision, such as a branch, tag or commit" : NULL;
}

const char *check_revision(struct arena *arena, struct str *text)
{
    return str_contains(*text, "..") || str_starts(*text, "^") ? "one branch, tag or commit"
                                                               : check_revision_or_range(arena, text);
}

static bool confine(struct call *call, const struct param *param, const char *root, struct json *value)
{
    struct buf *clean = arena_buf(call->arena);
    struct str rest = value->text, below = rest;
    bool globs = param == &param_paths, excludes = globs && str_take_prefix(&rest, "!");
    if (str_take_prefix(&below, root) && (below.len == 0 || str_take_prefix(&below, "/")))
        rest = below;
    bool outside = str_starts(rest, "/"), anchored = rest.data != value->text.data + excludes || str_starts(rest, "./");
    while (rest.len > 0) {
        struct str name = str_cut(&rest, '/');
        outside |= str_is(name, "..") || path_has_windows_syntax(name.data, name.len);
        if (name.len > 0 && !str_is(name, "."))
            buf_join(clean, "/", name);
    }
    if (outside) {
        call_fail(call,
                  "The argument \"%s\" must stay inside the checkout, and %s does not: give a path from its root, "
                  "%s, without \"..\".",
                  param->name, quoted(call->arena, value->text), root);
        return false;
    }
    const char *path = clean->len > 0 ? buf_cstr(clean) : ".";
    value->text = str_of(arena_printf(call->arena, "%s%s%s", excludes ? "!" : "", globs && anchored ? "./" : "", path));
    return true;
}

bool confine_paths(struct call *call, const struct param *param)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    struct json *value = arg(call, param->name);
    if (!checkout || !value)
        return true;
    json_each (item, value)
        if (!confine(call, param, checkout->root, item))
            return false;
    return param->list || confine(call, param, checkout->root, value);
}

const char *literal_pathspec(struct call *call, struct str path)
{
    return arena_printf(call->arena, ":(literal)%.*s", STR_ARG(path));
}
