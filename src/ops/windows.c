#include "ops/windows.h"

#include <inttypes.h>

#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/trees.h"
#include "text/escape.h"

/* What the header may take of the default budget. When the caller gives max_bytes, all of that is for the text, so that
 * asking for a file's size gets the whole file. */
enum { HEADER_BYTES = 1000 };

static const char *check_file_path(struct arena *arena, struct str *text)
{
    const char *expected = check_tree_path(arena, text);
    return expected || text->len > 0 ? expected : "the path of a file, not the repository's root";
}

const struct param param_file_path = {"path", .exact = true, .check = check_file_path};
const struct param param_paths = {
    "paths", .description = "Globs; !glob excludes", .list = true, .max = 1024, .exact = true, .local = true};
const struct param param_start_line = {"start_line", PARAM_INTEGER, .local = true};
const struct param param_end_line = {"end_line", PARAM_INTEGER, .local = true};

const struct param param_with_diff = {"diff", PARAM_BOOLEAN, .local = true};
const struct param param_diff_offset = {"offset", PARAM_INTEGER, .local = true};

static size_t text_budget(const struct call *call, size_t ceiling, size_t header_bytes)
{
    return call_budget(call, arg(call, param_max_bytes.name) ? ceiling : MIN(ceiling, DEFAULT_BUDGET - header_bytes));
}

struct line_window *call_line_window(struct call *call)
{
    struct line_range range = {arg_int(call, param_start_line.name), arg_int(call, param_end_line.name),
                               (size_t)call->cursor.position,
                               text_budget(call, call->engine->config->max_file_bytes, HEADER_BYTES)};
    if (range.end_line && range.end_line < range.start_line)
        call_fail(call, "end_line (%" PRId64 ") is before start_line (%" PRId64 "). Both count from the file's top.",
                  range.end_line, range.start_line);
    return line_window_new(call->arena, range);
}

static uint64_t diff_start(const struct call *call)
{
    return arg(call, param_cursor.name) ? call->cursor.position : (uint64_t)arg_int(call, param_diff_offset.name);
}

struct diff_window *call_diff_window_beside(struct call *call, size_t header_bytes)
{
    struct diff_position from = {diff_start(call), call->cursor.generated, call->cursor.fingerprint};
    size_t budget = text_budget(call, call->engine->config->max_diff_bytes, header_bytes);
    return diff_window_new(call->arena, &(struct diff_choice){budget, arg(call, param_paths.name), from});
}

struct diff_window *call_diff_window(struct call *call)
{
    return call_diff_window_beside(call, HEADER_BYTES);
}

static bool feed_diff(void *window, struct str bytes)
{
    return diff_window_feed(window, bytes);
}

const struct sink diff_window_sink = {.on_data = feed_diff};

struct json *pin_argument(struct call *call, const char *name, const char *value)
{
    struct json *pins = json_new(call->arena, JSON_OBJECT);
    json_set(pins, name, json_new_str(call->arena, str_of(value)));
    return pins;
}

void reply_add_text(struct call *call, struct str text)
{
    if (escape_add(reply_body(call), text))
        json_put_cstr(&call->reply->head, "not_utf8",
                      "Other bytes are shown as \\xNN. This is not the text itself: do not write it back.");
}

struct next fail_beyond_last_line(struct call *call, int64_t start_line, int64_t total_lines)
{
    return call_fail(call, "start_line is %" PRId64 ", but the text ends at line %" PRId64 ".", start_line,
                     total_lines);
}

struct next reply_lines(struct call *call, struct line_window *window, struct json *pins)
{
    struct buf *out = &call->reply->head;
    const struct line_range *range = &window->range;
    line_window_finish(window);
    if (window->beyond_end && window->total_lines >= 0 && range->start_line > window->total_lines)
        return fail_beyond_last_line(call, range->start_line, window->total_lines);
    if (window->beyond_end)
        return call_fail(call, "Line %" PRId64 " ends before byte %zu. Leave cursor out to read all of it.",
                         range->start_line, range->offset);
    json_put_flag(out, "binary", window->binary);
    if (window->binary)
        return reply_close(call);
    if (window->text.len > 0) {
        json_put_int(out, "start_line", range->start_line);
        json_put_int(out, "end_line", window->last_line);
        json_put_flag(out, "starts_inside_line", range->offset > 0);
    }
    if (window->total_lines >= 0)
        json_put_int(out, "total_lines", window->total_lines);
    reply_add_text(call, window->text);
    if (window->next_line) {
        struct json *changes = pins ? pins : json_new(call->arena, JSON_OBJECT);
        json_set(changes, param_start_line.name, json_new_int(call->arena, window->next_line));

        json_put_flag(out, "ends_inside_line", window->next_offset > 0);
        reply_next(call, changes, &(struct cursor){window->next_offset, call->cursor.fingerprint});
    }
    return reply_close(call);
}

struct cursor diff_cursor(const struct diff_position *position, const char *commit)
{
    return (struct cursor){position->offset, position->fingerprint, position->generated, commit};
}

bool diff_is_continued(const struct call *call)
{
    return arg(call, param_diff_offset.name) || arg(call, param_cursor.name);
}

static void add_statistics(struct buf *out, const struct diff_page *page)
{
    json_put_int(out, "changed_files", page->totals.files);
    json_put_int(out, "additions", page->totals.additions);
    json_put_int(out, "deletions", page->totals.deletions);
    if (page->files_not_chosen)
        json_put_int(out, "files_outside_paths", page->files_not_chosen);
    json_put_cstr(out, "incomplete", page->counted_all ? NULL : "The counts cover only the diff's first 256 MiB.");
    if (!page->more)
        return;
    json_open_at(out, "files", '[');
    buf_add(out, page->statistics);
    json_close(out, ']');
    if (page->files_listed < page->totals.files)
        json_put_int(out, "files_not_listed", page->totals.files - page->files_listed);
}

static void add_starting_place(struct buf *out, const struct diff_page *page)
{
    json_open_at(out, "continues", '{');
    json_put_str(out, "path", page->inside);
    if (page->old_line)
        json_put_int(out, "old_line", page->old_line);
    if (page->new_line)
        json_put_int(out, "new_line", page->new_line);
    json_close(out, '}');
}

struct next reply_diff(struct call *call, struct diff_window *window, struct json *pins)
{
    struct buf *out = &call->reply->head;
    const struct diff_page *page = diff_window_finish(window);
    if (page->changed)
        return call_fail(
            call,
            "The diff has changed since the last page, or this is not the cursor in `next`. Start again without it.");
    if (page->beyond_end)
        return call_fail(call, "The diff ends before offset %" PRIu64 ". Start again without offset or cursor.",
                         diff_start(call));
    if (page->counted)
        add_statistics(out, page);
    if (page->inside.len > 0)
        add_starting_place(out, page);
    reply_add_text(call, page->text);
    if (page->more) {
        struct json *changes = pins ? pins : json_new(call->arena, JSON_OBJECT);
        json_set(changes, param_diff_offset.name, json_new(call->arena, JSON_NULL));
        struct cursor cursor = diff_cursor(&page->next, call->cursor.commit);
        json_put_cstr(out, "note", page->next.generated ? "Only lock files and generated files remain." : NULL);
        reply_next(call, changes, &cursor);
    }
    return reply_close(call);
}
