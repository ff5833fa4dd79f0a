/* git_diff in its three formats.
 *
 *  run git diff --+-----------------------------------------------------------------------+--> answer
 *                 +--> (it failed, and there is no commit yet) diff with the empty tree --+ */
#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/windows.h"
#include "text/glob.h"
#include "tools/git/arguments.h"
#include "tools/git/steps.h"
#include "tools/git/worktree.h"

struct diff {
    struct fields fields;
    const char *base;
    struct unfiltered unfiltered;
    struct child head, empty_tree;
    struct diff_window *window; /* for a patch; the rest is for a list of files */

    struct row_window rows;
    const struct json *globs;
    struct buf *old_path, *last_path;
    int paths_due;
    char letter; /* the file's status, or 0 with line counts */
    bool binary;
    struct diff_totals file, totals;
    int64_t files_not_chosen;
};

static void add_file(struct diff *diff, struct str path)
{
    struct buf *row = diff->rows.row;
    struct str old_path = buf_str(diff->old_path);
    /* Git lists a file in conflict twice. */
    if (str_equal(path, buf_str(diff->last_path)))
        return;
    diff->last_path->len = 0;
    buf_add(diff->last_path, path);
    if (!glob_chooses(diff->globs, path) && !(old_path.len > 0 && glob_chooses(diff->globs, old_path))) {
        diff->files_not_chosen++;
        return;
    }
    json_put_str(row, "path", path);
    json_put_str(row, "from", old_path);
    json_put_cstr(row, "status", change_name(diff->letter));
    json_put_flag(row, "binary", diff->binary);
    if (!diff->letter && !diff->binary) {
        json_put_int(row, "additions", diff->file.additions);
        json_put_int(row, "deletions", diff->file.deletions);
        diff->totals.additions += diff->file.additions;
        diff->totals.deletions += diff->file.deletions;
    }
    row_window_add(&diff->rows);
}

/* --name-status gives a letter and then paths. --numstat gives counts with a path, or with none before two paths. */
static bool on_listed(struct fields *fields, struct str field)
{
    struct diff *diff = CONTAINER_OF(fields, struct diff, fields);
    if (diff->paths_due == 0) {
        diff->old_path->len = 0;
        if (!str_contains(field, "\t")) {
            diff->letter = field.data[0];
            diff->paths_due = diff->letter == 'R' || diff->letter == 'C' ? 2 : 1;
            return true;
        }
        diff->binary = !str_to_int(str_cut(&field, '\t'), &diff->file.additions);
        str_to_int(str_cut(&field, '\t'), &diff->file.deletions);
        diff->paths_due = field.len == 0 ? 2 : 1;
        if (field.len == 0)
            return true;
    }
    if (--diff->paths_due > 0)
        buf_add(diff->old_path, field);
    else
        add_file(diff, field);
    return true;
}

static void list_files(struct call *call, struct diff *diff, const char *const *arguments)
{
    row_window_init(call, &diff->rows);
    diff->old_path = arena_buf(call->arena);
    diff->last_path = arena_buf(call->arena);
    call_git_fields(call, arguments, &diff->fields, on_listed);
}

static struct next report(struct call *call)
{
    const struct diff *diff = STATE_OF(call, struct diff);
    struct buf *out = reply_open(call);
    reply_add_worktree_notes(call, &diff->unfiltered);
    if (diff->window)
        return reply_diff(call, diff->window, NULL);
    json_put_int(out, "changed_files", diff->rows.seen);
    if (arg_is(call, "format", "stat")) {
        json_put_int(out, "additions", diff->totals.additions);
        json_put_int(out, "deletions", diff->totals.deletions);
    }
    if (diff->files_not_chosen > 0)
        json_put_int(out, "files_outside_paths", diff->files_not_chosen);
    return reply_rows(call, &diff->rows);
}

static void run(struct call *call, struct diff *diff)
{
    struct buf *argv = arena_buf(call->arena);
    /* A file in conflict is compared with our side, which gives an ordinary diff that shows the markers. */
    argv_add(argv, WORDS("diff", GIT_DIFF_OPTIONS));
    argv_add(argv, arg_is(call, "scope", "staged") ? WORDS("--cached") : diff->base ? NULL : WORDS("--ours"));
    argv_add(argv, arg_is(call, "format", "patch")  ? WORDS("--patch")
                   : arg_is(call, "format", "stat") ? WORDS("--numstat", "-z", "--diff-filter=u")
                                                    : WORDS("--name-status", "-z"));
    argv_add(argv, WORDS(diff->base));
    argv_add(argv, WORDS("--"));
    if (!arg_is(call, "format", "patch")) {
        diff->globs = arg(call, param_paths.name);
        list_files(call, diff, argv_of(argv));
        return;
    }
    diff->fields.git.on_output = diff_window_sink.on_data;
    diff->fields.git.context = diff->window = call_diff_window(call);
    call_git(call, GIT_READ, argv_of(argv), STR(""), &diff->fields.git);
}

static struct next compare_with_nothing(struct call *call)
{
    struct diff *diff = STATE_OF(call, struct diff);
    if (diff->head.status == 0)
        return call_fail(call, "git diff failed: %s", diff->fields.git.errors);
    diff->base = child_text(call, &diff->empty_tree);
    diff->fields.git.optional = false;
    run(call, diff);
    return then(report);
}

/* Before the first commit there is no HEAD to compare with. */
static struct next check_head(struct call *call)
{
    struct diff *diff = STATE_OF(call, struct diff);
    if (diff->fields.git.status == 0)
        return then(report);
    diff->head.optional = true;
    call_git(call, GIT_READ, WORDS("rev-parse", "--quiet", "--verify", "HEAD"), STR(""), &diff->head);
    call_git(call, GIT_READ, WORDS("hash-object", "-t", "tree", "--stdin"), STR(""), &diff->empty_tree);
    return then(compare_with_nothing);
}

struct next git_diff_start(struct call *call)
{
    struct diff *diff = CALL_STATE(call, struct diff);
    diff->base = arg_cstr(call, "base");
    bool staged = arg_is(call, "scope", "staged"), is_range = str_contains(str_of(diff->base), "..");
    if (!confine_paths(call, &param_paths))
        return done();
    if (staged && is_range)
        return call_fail(call, "A range as \"base\" compares two commits, so \"scope\" cannot be staged.");
    if (arg(call, param_diff_offset.name) && !arg_is(call, "format", "patch"))
        return call_fail(call, "\"offset\" continues a patch. To continue a list, pass its `next` as the arguments.");
    if (!diff->base && arg_is(call, "scope", "all")) {
        diff->base = "HEAD";
        diff->fields.git.optional = true;
    }
    run(call, diff);
    if (!staged && !is_range)
        call_find_unfiltered(call, &diff->unfiltered);
    return then(check_head);
}
