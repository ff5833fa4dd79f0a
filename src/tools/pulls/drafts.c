#include "tools/pulls/drafts.h"

#include "base/suggest.h"
#include "ops/params.h"

/* These are the marks unless a server sets others. */
static struct str usual_draft_mark(struct str title)
{
    for (const char *const *mark = WORDS("WIP:", "[WIP]"); *mark; mark++)
        if (str_starts_nocase(title, *mark))
            return str_head(title, strlen(*mark));
    return STR("");
}

/* A draft without a usual mark has one of its server's own, which is taken to be its title's first word. */
static struct str draft_mark_of(const struct json *pull)
{
    struct str title = json_get_str(pull, "title"), mark = usual_draft_mark(title);
    if (mark.len > 0 || !json_get_bool(pull, "draft"))
        return mark;
    size_t length = strcspn(title.data, ":] ");
    return str_head(title, length + (title.data[length] != ' '));
}

/* Rewrites the argument, so that the reply's check of the title is against what was sent. */
static bool set_title(struct call *call, struct str mark, struct str title)
{
    struct buf *whole = arena_buf(call->arena);
    buf_add(whole, mark);
    buf_join(whole, " ", title);
    struct str text = buf_str(whole);
    const char *expected = title.len > 0 ? check_title(call->arena, &text) : "more than the mark of a draft";
    if (expected)
        call_fail(call, "The title %s must be %s. Nothing was changed.", quoted(call->arena, text), expected);
    json_set(call->args, "title", json_new_str(call->arena, text));
    return !expected;
}

bool draft_mark_title(struct call *call, const struct json *pull)
{
    struct str title = arg(call, "title") ? arg_str(call, "title") : json_get_str(pull, "title");
    struct str present_mark = draft_mark_of(pull), given_mark = usual_draft_mark(title);
    if (given_mark.len == 0 && str_equal_nocase(str_head(title, present_mark.len), present_mark))
        given_mark = str_head(title, present_mark.len);
    if (arg(call, "draft") && !arg_bool(call, "draft"))
        return set_title(call, STR(""), str_trim(str_skip(title, given_mark.len)));
    if (given_mark.len > 0 || !(arg_bool(call, "draft") || json_get_bool(pull, "draft")))
        return set_title(call, STR(""), title);
    return set_title(call, present_mark.len > 0 ? present_mark : STR("WIP:"), title);
}
