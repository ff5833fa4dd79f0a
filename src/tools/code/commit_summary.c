/* The forge sends a commit and all its files in one reply. It is read through two views at once, so that only the files
 * which fit are kept. An odd position in the cursor is twice a byte of the message, plus one; an even one is twice the
 * number of files that were shown. */
#include "tools/code/commit_summary.h"

#include "base/json_write.h"
#include "base/utf8.h"
#include "engine/fetch.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/refs.h"
#include "ops/windows.h"

enum { ENVELOPE_BYTES = 2000 };
#define MAX_HEADER_BYTES (32 * MIB)

struct summary {
    struct view_reader of_commit, of_files;
    struct buf *commit, *files, *scratch;
    size_t first_file, file_count;
    const char *problem;
};

static void on_file(void *context, struct str row)
{
    struct summary *summary = context;
    if (summary->file_count++ >= summary->first_file && summary->files->len < DEFAULT_BUDGET) {
        buf_add(summary->files, row);
        buf_add_char(summary->files, '\n');
    }
}

static bool on_data(void *context, struct str bytes)
{
    struct summary *summary = context;
    view_reader_feed(&summary->of_files, bytes);
    if (!view_reader_feed(&summary->of_commit, bytes))
        summary->problem = view_reader_error(&summary->of_commit);
    else if (summary->commit->len > MAX_HEADER_BYTES)
        summary->problem = "the message is over 32 MiB";
    return !summary->problem;
}

/* Returns how much of the message it wrote. */
static size_t add_message(struct buf *out, struct str message)
{
    for (size_t start = out->len, limit = DEFAULT_BUDGET - 2 * ENVELOPE_BYTES;; limit /= 2, out->len = start) {
        struct str part = message.len > limit ? utf8_head_lines(message, limit) : message;
        json_put_str(out, "message", part);
        if (out->len - start <= DEFAULT_BUDGET - ENVELOPE_BYTES)
            return part.len;
    }
}

/* Returns the position at which the files go on, or 0. */
static size_t add_files(struct buf *out, const struct summary *summary)
{
    size_t to = summary->first_file;
    if (summary->files->len == 0)
        return 0;
    json_open_at(out, "files", '[');
    for (struct str rows = buf_str(summary->files); rows.len > 0; to++) {
        struct str row = str_cut(&rows, '\n');
        if (to > summary->first_file && out->len + row.len > DEFAULT_BUDGET - ENVELOPE_BYTES / 2)
            break;
        json_add_raw(out, row);
    }
    json_close(out, ']');
    if (summary->first_file > 0 || to < summary->file_count)
        reply_add_cut(out, "files", summary->first_file, to, summary->file_count);
    return to < summary->file_count ? 2 * to : 0;
}

static struct next answer(struct call *call)
{
    struct summary *summary = STATE_OF(call, struct summary);
    view_reader_finish(&summary->of_files);
    if (!summary->problem && !view_reader_finish(&summary->of_commit))
        summary->problem = view_reader_error(&summary->of_commit);
    struct json *commit = summary->problem ? NULL : json_parse(call->arena, buf_str(summary->commit), NULL);
    if (!is_full_sha(json_get_str(commit, "sha")))
        return call_fail(call, "The forge's reply is not the expected JSON (%s). Try again.",
                         summary->problem ? summary->problem : "it has no SHA");
    struct buf *out = reply_open(call);
    struct str message = summary->first_file > 0 ? STR("") : json_get_str(commit, "message");
    json_remove(commit, "message");
    if (call->cursor.position == 0)
        json_add_members(out, commit);
    else
        json_put(out, "sha", json_get(commit, "sha"));
    size_t from = MIN((size_t)call->cursor.position / 2, message.len),
           to = from + add_message(out, str_skip(message, from));
    if (to < message.len)
        reply_add_cut(out, "message", from, to, message.len);
    size_t position = to < message.len ? 2 * to + 1 : add_files(out, summary);
    if (position > 0)
        reply_next(call, pin_argument(call, "sha", json_get_cstr(commit, "sha")), &(struct cursor){position});
    return reply_close(call);
}

static void free_readers(void *object)
{
    struct summary *summary = object;
    view_reader_free(&summary->of_commit);
    view_reader_free(&summary->of_files);
}

static struct next read_commit(struct call *call)
{
    static const struct sink sink = {.on_data = on_data};
    struct arena *arena = call->arena;
    struct summary *summary = CALL_STATE(call, struct summary);
    *summary = (struct summary){.commit = arena_buf(arena),
                                arena_buf(arena),
                                arena_buf(arena),
                                call->cursor.position % 2 ? 0 : (size_t)call->cursor.position / 2};
    const struct view *view = endpoint_model(ENDPOINT_COMMIT)->view;
    field_set files = view_field_named(view, STR("files"));
    view_reader_init(&summary->of_commit, &(struct view_options){view, ~files, .out = summary->commit});
    view_reader_init(&summary->of_files, &(struct view_options){view->fields[__builtin_ctzll(files)].view, FIELDS_ALL,
                                                                on_file, summary, "files", summary->scratch});
    arena_on_free(arena, free_readers, summary);
    call_fetch(call, &(struct request){ENDPOINT_COMMIT, .sink = &sink, .context = summary}, NULL);
    return then(answer);
}

void call_reply_commit(struct call *call, struct outcome *outcome)
{
    call_spawn(call, read_commit, NULL, outcome);
}
