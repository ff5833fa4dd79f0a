#include "tools/git/arguments.h"

#include <limits.h>

#include "base/suggest.h"
#include "engine/checkout.h"
#include "engine/child.h"
#include "ops/refs.h"
#include "ops/windows.h"
#include "platform/platform.h"

const struct param param_git_path = {"path", PARAM_TEXT, .max = PATH_MAX};
const struct param param_git_revision = {"rev", .check = check_revision, .prepare = prepare_revision};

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

/* The branches and tags that a revision, or each end of a range, could mean. */
struct namesakes {
    struct str names[2];
    struct child git;
};

static struct next refuse_ambiguity(struct call *call)
{
    const struct namesakes *namesakes = STATE_OF(call, struct namesakes);
    struct str lines = buf_str(namesakes->git.output);
    for (size_t i = 0; lines.len > 0 && i < COUNT_OF(namesakes->names); i++) {
        struct str branch = str_cut(&lines, '\n'), tag = str_cut(&lines, '\n');
        if (is_full_sha(branch) && is_full_sha(tag) && !str_equal(branch, tag))
            return fail_ambiguous_ref(call, arena_cstr(call->arena, namesakes->names[i]), "the checkout");
    }
    return done();
}

/* For a name that is both, git takes the tag, and at most warns. */
struct next prepare_revision(struct call *call)
{
    struct str rest = STATE_OF(call, struct preparation)->value->text, start = rest;
    const char *dots = strstr(rest.data, "..");
    start.len = dots ? (size_t)(dots - rest.data) : rest.len;
    rest = str_skip(rest, start.len);
    rest = str_skip(rest, str_while(rest, ".").len);
    struct namesakes *namesakes = CALL_STATE(call, struct namesakes);
    struct buf *input = arena_buf(call->arena);
    for (size_t i = 0, count = 0; i < COUNT_OF(namesakes->names); i++) {
        struct str name = str_until(i == 0 ? start : rest, "~^:");
        if (!may_be_branch_or_tag(name))
            continue;
        namesakes->names[count++] = name;
        buf_printf(input, "refs/heads/%.*s^{commit}\nrefs/tags/%.*s^{commit}\n", STR_ARG(name), STR_ARG(name));
    }
    if (input->len == 0)
        return done();
    namesakes->git.optional = true;
    call_git(call, GIT_READ, WORDS("cat-file", "--batch-check=%(objectname)"), buf_str(input), &namesakes->git);
    return then(refuse_ambiguity);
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
