/* git_status, from the second porcelain format. */
#include <stdlib.h>

#include "base/json_write.h"
#include "engine/reply.h"
#include "tools/git/steps.h"
#include "tools/git/worktree.h"

enum count { STAGED, UNSTAGED, CONFLICTED, UNTRACKED, COUNTS };

/* How many words precede the path in each kind of entry, after its kind, letters and submodule state. */
enum { CHANGED_WORDS = 5, RENAMED_WORDS = 6, CONFLICTED_WORDS = 7 };

struct status {
    struct fields fields;
    struct row_window rows;
    struct unfiltered unfiltered;
    struct buf *out;
    int64_t counts[COUNTS];
    bool awaits_old_path, has_upstream, has_distance;
};

static void read_heading(struct status *status, struct str value)
{
    struct str key = str_cut(&value, ' ');
    if (str_is(key, "branch.oid")) {
        json_put_flag(status->out, "no_commits", str_is(value, "(initial)"));
        json_put_cstr(status->out, "head", str_is(value, "(initial)") ? NULL : value.data);
    } else if (str_is(key, "branch.head")) {
        json_put_flag(status->out, "detached", str_is(value, "(detached)"));
        json_put_cstr(status->out, "branch", str_is(value, "(detached)") ? NULL : value.data);
    } else if (str_is(key, "branch.upstream")) {
        json_put_str(status->out, "upstream", value);
        status->has_upstream = true;
    } else if (str_is(key, "branch.ab")) {
        char *behind;
        json_put_int(status->out, "ahead", strtoll(value.data, &behind, 10));
        json_put_int(status->out, "behind", -strtoll(behind, NULL, 10));
        status->has_distance = true;
    }
}

static const char *conflict_name(struct str letters)
{
    static const char *const names[][2] = {{"DD", "both deleted"},  {"AU", "added by us"},   {"UD", "deleted by them"},
                                           {"UA", "added by them"}, {"DU", "deleted by us"}, {"AA", "both added"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is(letters, names[i][0]))
            return names[i][1];
    return "both modified";
}

static void put_change(struct status *status, enum count count, const char *key, const char *name)
{
    json_put_cstr(status->rows.row, key, name);
    status->counts[count] += name != NULL;
}

static void read_tracked(struct status *status, char kind, struct str entry)
{
    struct str letters = str_cut(&entry, ' '), submodule = str_cut(&entry, ' ');
    for (int words = kind == 'u' ? CONFLICTED_WORDS : kind == '2' ? RENAMED_WORDS : CHANGED_WORDS; words > 0; words--)
        str_cut(&entry, ' ');
    json_put_str(status->rows.row, "path", entry);
    json_put_flag(status->rows.row, "submodule", str_starts(submodule, "S"));
    if (kind == 'u') {
        put_change(status, CONFLICTED, "conflict", conflict_name(letters));
    } else if (letters.len == 2) {
        put_change(status, STAGED, "staged", change_name(letters.data[0]));
        put_change(status, UNSTAGED, "unstaged", change_name(letters.data[1]));
    }
}

static bool on_entry(struct fields *fields, struct str entry)
{
    struct status *status = CONTAINER_OF(fields, struct status, fields);
    if (status->awaits_old_path) {
        json_put_str(status->rows.row, "from", entry);
        status->awaits_old_path = false;
    } else if (str_take_prefix(&entry, "# ")) {
        read_heading(status, entry);
        return true;
    } else if (str_take_prefix(&entry, "? ")) {
        json_put_str(status->rows.row, "path", entry);
        put_change(status, UNTRACKED, "unstaged", "untracked");
    } else {
        read_tracked(status, entry.data[0], str_skip(entry, 2));
        status->awaits_old_path = entry.data[0] == '2';
    }
    if (!status->awaits_old_path)
        row_window_add(&status->rows);
    return true;
}

static struct next report(struct call *call)
{
    static const char *const names[COUNTS] = {"staged", "unstaged", "conflicts", "untracked"};
    const struct status *status = STATE_OF(call, struct status);
    json_put_flag(status->out, "upstream_gone", status->has_upstream && !status->has_distance);
    reply_add_worktree_notes(call, &status->unfiltered);
    json_put_bool(status->out, "clean", status->rows.seen == 0);
    for (enum count count = STAGED; count < COUNTS; count++)
        if (status->counts[count] > 0)
            json_put_int(status->out, names[count], status->counts[count]);
    return status->rows.seen == 0 ? reply_close(call) : reply_rows(call, &status->rows);
}

struct next git_status_start(struct call *call)
{
    struct status *status = CALL_STATE(call, struct status);
    status->out = reply_open(call);
    row_window_init(call, &status->rows);
    /* Looking inside a submodule would run the filters of its own configuration. */
    call_git_fields(call,
                    WORDS("status", "--porcelain=v2", "-z", "--branch", "--ahead-behind", "--renames",
                          "--untracked-files=normal", "--ignore-submodules=dirty"),
                    &status->fields, on_entry);
    call_find_unfiltered(call, &status->unfiltered);
    return then(report);
}
