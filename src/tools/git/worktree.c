#include "tools/git/worktree.h"

#include <unistd.h>

#include "base/json_write.h"
#include "engine/checkout.h"

enum { MAX_UNFILTERED_BYTES = 500 };

const char *change_name(char letter)
{
    static const char letters[] = "AMDRCTU";
    static const char *const names[] = {"added",  "modified",     "deleted", "renamed",
                                        "copied", "type changed", "conflict"};
    const char *found = memchr(letters, letter, COUNT_OF(names));
    return found ? names[found - letters] : NULL;
}

static bool on_unfiltered(struct fields *fields, struct str path)
{
    struct unfiltered *unfiltered = CONTAINER_OF(fields, struct unfiltered, fields);
    unfiltered->more = unfiltered->paths->len + path.len > MAX_UNFILTERED_BYTES;
    if (!unfiltered->more)
        json_add_str(unfiltered->paths, path);
    return !unfiltered->more;
}

void call_find_unfiltered(struct call *call, struct unfiltered *unfiltered)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    if (!checkout || !checkout->filters || !*checkout->filters)
        return;
    unfiltered->paths = arena_buf(call->arena);
    call_git_fields(call, WORDS("ls-files", "-z", "--modified", "--deduplicate", "--", ":(exclude,attr:!filter)"),
                    &unfiltered->fields, on_unfiltered);
}

static const char *operation_in_progress(struct call *call)
{
    static const char *const marks[][2] = {
        {"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"},     {"rebase-apply", "rebase"},
        {"MERGE_HEAD", "merge"},    {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
        {"BISECT_LOG", "bisect"}};
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    const char *directory = checkout ? checkout_git_directory(call->arena, checkout->root) : NULL;
    for (size_t i = 0; directory && i < COUNT_OF(marks); i++)
        if (access(arena_printf(call->arena, "%s/%s", directory, marks[i][0]), F_OK) == 0)
            return marks[i][1];
    return NULL;
}

void reply_add_worktree_notes(struct call *call, const struct unfiltered *unfiltered)
{
    struct buf *out = &call->reply->head;
    json_put_cstr(out, "in_progress", operation_in_progress(call));
    if (!unfiltered->paths || (unfiltered->paths->len == 0 && !unfiltered->more))
        return;
    json_open_at(out, "unfiltered", '{');
    json_put_cstr(out, "note", "Compared without their content filter, so these may in truth be unchanged.");
    json_open_at(out, "paths", '[');
    buf_add(out, buf_str(unfiltered->paths));
    json_close(out, ']');
    json_put_flag(out, "more", unfiltered->more);
    json_close(out, '}');
}

void call_read_head(struct call *call, struct child *git)
{
    git->optional = true;
    call_git(call, GIT_READ, WORDS("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), STR(""), git);
}
