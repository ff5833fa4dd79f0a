#include "tools/resource_views.h"

#include "base/json_write.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/ci_target.h"
#include "ops/notes.h"
#include "ops/rows.h"
#include "watch/watch.h"

enum { ENVELOPE_BYTES = 600, BODY_SHARE = 8, MOST_WATCHED_READ = 10 };

const char *const comment_kinds[] = {"inline", "comment", "review", "all", NULL};
static const struct param param_kind = {"kind", .choices = comment_kinds, .fallback = "\"all\""};

struct comments {
    struct ci_target target;
    struct settled_pull pull;
    struct notes notes;
};

static struct next write_comments(struct call *call)
{
    const struct comments *comments = STATE_OF(call, struct comments);
    size_t room = call_budget(call, DEFAULT_BUDGET) - ENVELOPE_BYTES, total = 0, left_out = 0;
    struct buf *rows = arena_buf(call->arena), *out = reply_open(call);
    for (size_t i = 0; i < comments->notes.count; i++) {
        const struct note *note = comments->notes.all[i];
        if (!arg_is(call, param_kind.name, "all") && !arg_is(call, param_kind.name, note_kind_names[note->kind]))
            continue;
        buf_add_cstr(rows, total > 0 ? "\n" : "");
        json_open(rows, '{');
        json_put_cstr(rows, "kind", note_kind_names[note->kind]);
        row_put(rows, note->row, WORDS("id", "user"));
        json_put_str(rows, "created_at", note->created_at);
        json_put_str(rows, "state", note->state);
        if (note->thread)
            placement_add(rows, note->placement);
        if (note->thread && note->thread->resolution != THREAD_OPEN)
            thread_add_resolved(rows, note->thread);
        row_put_body(rows, note->row, room / BODY_SHARE);
        json_close(rows, '}');
        total++;
    }
    struct str newest = buf_str(rows);
    for (; newest.len > room; left_out++)
        str_cut(&newest, '\n');
    json_put_cstr(out, "repo", call_repository(call));
    json_put_int(out, "index", comments->target.index);
    json_put_size(out, "total_count", total);
    if (left_out > 0) {
        json_put_size(out, "earlier_left_out", left_out);
        json_put_cstr(out, "note", "list_issue_comments, list_review_comments and list_pull_request_reviews have all.");
    }
    json_open_at(out, "items", '[');
    while (newest.len > 0)
        json_add_raw(out, str_cut(&newest, '\n'));
    json_close(out, ']');
    return reply_close(call);
}

static struct next place_comments(struct call *call)
{
    struct comments *comments = STATE_OF(call, struct comments);
    call_place_threads(call, comments->pull.row, &comments->notes);
    return then(write_comments);
}

static struct next read_comments(struct call *call)
{
    struct comments *comments = STATE_OF(call, struct comments);
    call_read_notes(call, comments->target.index, false, &comments->notes);
    call_read_settled_pull(call, comments->target.index, &comments->pull);
    return then(place_comments);
}

static struct next choose_pull(struct call *call)
{
    call_choose_ci_target(call, DEFAULT_PULL, &CALL_STATE(call, struct comments)->target);
    return then(read_comments);
}

static struct next write_watch(struct call *call)
{
    const struct watch *watch = watch_of(call, STR(""));
    struct buf *out = reply_open(call);
    if (watch) {
        json_put_str(out, "watch", buf_str(&watch->handle));
        json_put_flag(out, "has_events", !list_empty(&watch->events));
        watch_add_listing(out, watch);
    } else {
        json_put_raw(out, "watching", STR("[]"));
    }
    return reply_close(call);
}

struct watch_comments {
    struct reply replies[MOST_WATCHED_READ];
    const struct json *arguments[MOST_WATCHED_READ];
    size_t count, not_read;
};

static struct next write_watch_comments(struct call *call)
{
    const struct watch_comments *comments = STATE_OF(call, struct watch_comments);
    struct buf *out = reply_open(call);
    json_open_at(out, "pull_requests", '[');
    for (size_t i = 0; i < comments->count; i++) {
        const struct reply *reply = &comments->replies[i];
        if (!reply->is_error) {
            json_add_raw(out, buf_str(&reply->head));
            continue;
        }
        json_open(out, '{');
        row_put(out, comments->arguments[i], WORDS("repo", "index"));
        json_put_str(out, "error", buf_str(&reply->head));
        json_close(out, '}');
    }
    json_close(out, ']');
    if (comments->not_read > 0)
        json_put_size(out, "not_read", comments->not_read);
    return reply_close(call);
}

static struct next read_watch_comments(struct call *call)
{
    struct watch_comments *comments = CALL_STATE(call, struct watch_comments);
    const struct watch *watch = watch_of(call, STR(""));
    if (!watch)
        return then(write_watch_comments);
    int64_t share = (int64_t)(DEFAULT_BUDGET / MIN(MAX(watch->pull_count, 1), MOST_WATCHED_READ));
    for (struct list *link = watch->pulls.prev; link != &watch->pulls; link = link->prev) {
        const struct watched *pull = CONTAINER_OF(link, struct watched, link);
        comments->not_read += !pull->left && comments->count == MOST_WATCHED_READ;
        if (pull->left || comments->count == MOST_WATCHED_READ)
            continue;
        struct json *arguments = json_copy(call->arena, pull->target);
        json_set(arguments, param_kind.name, json_copy(call->arena, arg(call, param_kind.name)));
        json_set(arguments, param_max_bytes.name, json_new_int(call->arena, share));
        comments->arguments[comments->count] = arguments;
        call_tool(call, &tool_view_comments, arguments, &comments->replies[comments->count++]);
    }
    return then(write_watch_comments);
}

const struct tool tool_view_comments = {
    .name = "pull request comments",
    .optional = PARAMS(&param_pull_index, &param_kind, &param_max_bytes),
    .endpoint = ENDPOINT_PULL,
    .start = choose_pull,
    .authored = true,
};

const struct tool tool_view_watch = {.name = "watch", .scope = SCOPE_SERVER, .start = write_watch};

const struct tool tool_view_watch_comments = {
    .name = "watch comments",
    .scope = SCOPE_SERVER,
    .optional = PARAMS(&param_kind),
    .start = read_watch_comments,

};
