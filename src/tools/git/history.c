/* git_log and git_show. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "engine/checkout.h"
#include "engine/reply.h"
#include "ops/windows.h"
#include "tools/git/arguments.h"
#include "tools/git/steps.h"
#include "tools/git/worktree.h"

/* Both formats begin with the same fields, and end with the message. */
enum { SHA, AUTHOR, DATE, MESSAGE, LOG_FIELDS, PARENTS = LOG_FIELDS, SHOW_FIELDS };
#define LOG_FORMAT "--format=%H%x00%an%x00%aI%x00%s"
#define SHOW_FORMAT "--format=%H%x00%an%x00%aI%x00%B%x00%P%x00"

enum { MAX_SUBJECT = 300, MAX_MESSAGE = 8000, MAX_NAME = 200, HEADER_ROOM = 1500 };

static void put_field(struct buf *out, int field, struct str text, size_t most_message)
{
    static const char *const names[] = {"sha", "author", "date", "message"};
    struct str whole = str_trim(text), shown = utf8_head(whole, field == MESSAGE ? most_message : MAX_NAME);
    json_put_str(out, names[field], shown);
    json_put_flag(out, "message_cut", field == MESSAGE && shown.len < whole.len);
}

static struct str shallow_commits(struct call *call)
{
    return checkout_shallow_commits(call->arena, target_checkout(call->engine, call->caller));
}

/* Git shows such a commit without parents, as if it had added every file. */
static bool is_cut_off(struct str shallow, struct str sha)
{
    return sha.len > 0 && memmem(shallow.data, shallow.len, sha.data, sha.len);
}

struct log {
    struct fields fields;
    struct str shallow;
    bool reaches_cut;
    struct row_window rows;
    int field;
    int64_t limit;
};

static bool on_log_field(struct fields *fields, struct str text)
{
    struct log *log = CONTAINER_OF(fields, struct log, fields);
    log->rows.full = log->rows.count == log->limit;
    put_field(log->rows.row, log->field, text, MAX_SUBJECT);
    if (log->field == SHA && !log->rows.full && is_cut_off(log->shallow, text)) {
        json_put_flag(log->rows.row, "history_cut", true);
        log->reaches_cut = true;
    }
    log->field = (log->field + 1) % LOG_FIELDS;
    if (log->field == 0)
        row_window_add(&log->rows);
    return !log->rows.full;
}

static struct next report_log(struct call *call)
{
    const struct log *log = STATE_OF(call, struct log);
    struct str revision = arg_str(call, "rev");
    /* Given the name of a blob or a tree, git prints nothing and succeeds. */
    if (log->rows.seen == 0 && revision.len > 0 && !str_contains(revision, "..") &&
        (!arg(call, param_git_path.name) || str_contains(revision, ":")))
        return call_fail(call, "%s is not a commit. For the history of a file or folder, give it as \"path\".",
                         quoted(call->arena, revision));
    if (log->rows.seen == 0 && arg(call, param_git_path.name))
        return call_fail(call, "No commit in %s touches %s. Paths start at the checkout's root.%s",
                         arg(call, "rev") ? arg_cstr(call, "rev") : "HEAD",
                         quoted(call->arena, arg_str(call, param_git_path.name)),
                         log->shallow.len > 0 ? " This is a shallow clone: list_commits has the whole history." : "");
    json_put_cstr(reply_open(call), "shallow",
                  log->reaches_cut ? "This clone has nothing before a commit marked history_cut, which seems to touch "
                                     "every file. list_commits has the whole history."
                                   : NULL);
    return reply_rows(call, &log->rows);
}

struct next git_log_start(struct call *call)
{
    struct log *log = CALL_STATE(call, struct log);
    if (!confine_paths(call, &param_git_path))
        return done();
    row_window_init(call, &log->rows);
    log->rows.seen = log->rows.skip;
    log->shallow = shallow_commits(call);
    log->limit = arg_int(call, param_limit.name);
    struct buf *argv = arena_buf(call->arena);
    argv_add(argv, WORDS("log", "-z", LOG_FORMAT,
                         arena_printf(call->arena, "--skip=%" PRId64, MIN(log->rows.skip, INT32_MAX)),
                         arena_printf(call->arena, "--max-count=%" PRId64, log->limit + 1)));
    /* A branch without commits has an empty history. */
    argv_add(argv, arg(call, "rev") ? WORDS(arg_cstr(call, "rev"), "--") : WORDS("--ignore-missing", "HEAD", "--"));
    if (arg(call, param_git_path.name))
        argv_add(argv, WORDS(literal_pathspec(call, arg_str(call, param_git_path.name))));
    call_git_fields(call, argv_of(argv), &log->fields, on_log_field);
    return then(report_log);
}

struct show {
    struct call *call;
    struct child git;
    struct buf *text;
    int field;
    bool is_cut_off;
    struct json *pins;
    struct diff_window *window;
};

static void read_show_field(struct show *show, struct str text)
{
    struct call *call = show->call;
    struct buf *out = &call->reply->head;
    bool first_page = !diff_is_continued(call);
    if (show->field == SHA) {
        show->pins = pin_argument(call, param_git_revision.name, text.data);
        show->is_cut_off = is_cut_off(shallow_commits(call), text);
    }
    if (show->field == SHA || (first_page && show->field < PARENTS))
        put_field(out, show->field, text, MAX_MESSAGE);
    if (show->field < PARENTS)
        return;
    if (first_page && text.len > 0) {
        json_open_at(out, "parents", '[');
        while (text.len > 0)
            json_add_str(out, str_cut(&text, ' '));
        json_close(out, ']');
    }
    /* The message comes out of the diff's budget. */
    show->window = call_diff_window_beside(call, MIN(out->len + HEADER_ROOM, DEFAULT_BUDGET - HEADER_ROOM));
}

static bool on_show_output(void *context, struct str bytes)
{
    struct show *show = context;
    for (; show->field < SHOW_FIELDS && field_gather(show->text, &bytes); show->field++) {
        read_show_field(show, buf_str(show->text));
        show->text->len = 0;
    }
    return !show->window || (!show->is_cut_off && diff_window_feed(show->window, bytes));
}

static struct next report_show(struct call *call)
{
    const struct show *show = STATE_OF(call, struct show);
    if (!show->window)
        return call_fail(call, "%s is not a commit. To read a file, use git_show_file.",
                         quoted(call->arena, arg_str(call, param_git_revision.name)));
    if (!show->is_cut_off)
        return reply_diff(call, show->window, show->pins);
    json_put_cstr(&call->reply->head, "shallow",
                  "This clone lacks the commit's parents, so its diff is unknown here. get_commit has it.");
    return reply_close(call);
}

struct next git_show_start(struct call *call)
{
    struct show *show = CALL_STATE(call, struct show);
    *show = (struct show){call, {on_show_output, show}, arena_buf(call->arena)};
    if (!confine_paths(call, &param_paths))
        return done();
    const char *revision = arg_cstr(call, param_git_revision.name);
    reply_open(call);
    call_git(call, GIT_READ,
             WORDS("log", "--max-count=1", SHOW_FORMAT, "--patch", "--root", "--diff-merges=first-parent",
                   GIT_DIFF_OPTIONS, revision ? revision : "HEAD", "--"),
             STR(""), &show->git);
    return then(report_show);
}
