#include "text/diff_window.h"

#include <zlib.h>

#include "base/array.h"
#include "base/json_write.h"
#include "text/diff.h"
#include "text/escape.h"
#include "text/glob.h"

/* The share of the budget that statistics may take, as a divisor. */
enum { STATISTICS_SHARE = 3 };

/* A place in the kept text where a page may well end. */
struct boundary {
    size_t at;
    struct diff_position position;
    bool starts_file;
};

struct diff_window {
    struct arena *arena;
    struct diff_choice choice;
    struct diff_parser *parser;
    struct diff_page page;
    size_t capacity;
    struct buf *text;       /* this pass's files, from the offset on */
    struct buf *boundaries; /* an array of them; the first is at 0 */
    struct buf *whole;      /* on a first page: both passes' files */
    struct buf *statistics;
    uint64_t bytes_seen;
    uint32_t fingerprint, fingerprint_at_start;
    bool is_first, stopped, has_deferred;
    struct diff_position first_deferred;
    /* Of the current file. */
    bool chosen, generated, in_pass, had_hunk;
};

static bool is_generated(struct str path)
{
    static const char *const endings[] = {".lock",     ".lockb",        "-lock.json",      "-lock.yaml",  ".lock.json",
                                          ".lock.hcl", ".lockfile",     "shrinkwrap.json", "go.sum",      ".work.sum",
                                          ".resolved", ".min.js",       ".min.css",        ".js.map",     ".css.map",
                                          ".snap",     ".pb.go",        ".pb.cc",          ".pb.h",       "_pb2.py",
                                          ".gen.go",   "_generated.go", ".g.dart",         ".Designer.cs"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (str_ends(path, endings[i]))
            return true;
    for (struct str folder = str_cut(&path, '/'); path.len > 0; folder = str_cut(&path, '/'))
        if (str_is(folder, "node_modules") || str_is(folder, "vendor") || str_is(folder, "dist") ||
            str_is(folder, "__generated__"))
            return true;
    return false;
}

static void add_capped(const struct diff_window *window, struct buf *buf, struct str bytes)
{
    if (buf->len < window->capacity)
        buf_add(buf, str_head(bytes, window->capacity - buf->len));
}

static void add_boundary(struct diff_window *window, uint64_t offset, bool starts_file)
{
    ARRAY_PUSH(window->boundaries, struct boundary, window->text->len,
               {offset, window->choice.from.generated, window->fingerprint}, starts_file);
}

/* A file's header counts as one line. */
static void keep(struct diff_window *window, const struct diff_file *file, const struct diff_line *line)
{
    uint64_t from = window->choice.from.offset;
    if (window->is_first && window->chosen)
        add_capped(window, window->whole, line->raw);
    if (!window->in_pass || line->offset + line->raw.len <= from || window->text->len == window->capacity)
        return;
    uint64_t start = MAX(from, line->offset);
    bool starts_file = start == file->offset;
    if (window->text->len == 0 && !starts_file) {
        window->page.inside = arena_str(window->arena, file->path);
        window->page.old_line = line->kind == DIFF_HUNK ? 0 : line->old_number;
        window->page.new_line = line->kind == DIFF_HUNK ? 0 : line->new_number;
    }
    if (window->text->len == 0 || starts_file || (line->kind == DIFF_HUNK && window->had_hunk))
        add_boundary(window, start, starts_file);
    add_capped(window, window->text, str_skip(line->raw, (size_t)(start - line->offset)));
}

static void on_file(void *context, const struct diff_file *file)
{
    struct diff_window *window = context;
    const struct diff_choice *choice = &window->choice;
    window->fingerprint = (uint32_t)crc32_z(window->fingerprint, (const Bytef *)file->header.data, file->header.len);
    if (file->offset <= choice->from.offset)
        window->fingerprint_at_start = window->fingerprint;
    window->chosen = glob_chooses(choice->paths, file->path) ||
                     (file->status == DIFF_RENAMED && glob_chooses(choice->paths, file->old_path));
    window->generated = !choice->paths && is_generated(file->path);
    window->in_pass = window->chosen && window->generated == choice->from.generated;
    window->had_hunk = false;
    if (window->generated && !window->in_pass && !window->has_deferred) {
        window->has_deferred = true;
        window->first_deferred = (struct diff_position){file->offset, true, window->fingerprint};
    }
    keep(window, file, &(struct diff_line){DIFF_OTHER, .raw = file->header, .offset = file->offset});
}

static void on_line(void *context, const struct diff_file *file, const struct diff_line *line)
{
    struct diff_window *window = context;
    if (!file)
        return;
    keep(window, file, line);
    window->had_hunk |= line->kind == DIFF_HUNK;
}

static void add_statistics(struct buf *out, const struct diff_file *file, bool generated)
{
    json_open(out, '{');
    json_put_str(out, "path", file->path);
    json_put_cstr(out, "status", file->status == DIFF_MODIFIED ? NULL : diff_status_names[file->status]);
    json_put_str(out, "from_path", file->old_path);
    if (file->additions)
        json_put_int(out, "additions", file->additions);
    if (file->deletions)
        json_put_int(out, "deletions", file->deletions);
    json_put_flag(out, "binary", file->binary);
    json_put_flag(out, "generated", generated);
    json_close(out, '}');
}

static void on_file_end(void *context, const struct diff_file *file)
{
    struct diff_window *window = context;
    struct diff_page *page = &window->page;
    page->files_not_chosen += !window->chosen;
    if (!window->chosen || !page->counted)
        return;
    if (page->files_listed == page->totals.files) {
        size_t before = window->statistics->len;
        add_statistics(window->statistics, file, window->generated);
        if (window->statistics->len > window->choice.budget / STATISTICS_SHARE)
            window->statistics->len = before;
        else
            page->files_listed++;
    }
    page->totals.files++;
    page->totals.additions += file->additions;
    page->totals.deletions += file->deletions;
}

struct diff_window *diff_window_new(struct arena *arena, const struct diff_choice *choice)
{
    static const struct diff_handler handler = {on_file, on_line, on_file_end};
    struct diff_window *window = ARENA_NEW(arena, struct diff_window);
    *window = (struct diff_window){arena,
                                   *choice,
                                   diff_parser_new(arena, &handler, window),
                                   .text = arena_buf(arena),
                                   .boundaries = arena_buf(arena),
                                   .whole = arena_buf(arena),
                                   .statistics = arena_buf(arena),
                                   .is_first = choice->from.offset == 0 && !choice->from.generated};
    window->choice.budget = MAX(choice->budget, ESCAPE_MAX_UNIT);
    window->capacity = window->choice.budget + ESCAPE_MAX_UNIT;
    window->page.counted = window->is_first && !choice->no_statistics;
    return window;
}

bool diff_window_feed(struct diff_window *window, struct str bytes)
{
    if (window->stopped)
        return false;
    diff_parser_feed(window->parser, bytes);
    window->bytes_seen += bytes.len;
    window->stopped = window->text->len == window->capacity &&
                      (!window->page.counted || window->bytes_seen > DIFF_WINDOW_COUNTS_UP_TO);
    return !window->stopped;
}

/* Ends the page at or before `limit`: with a file if that fills half of it, else with a hunk, else at the limit. */
static void cut(struct diff_window *window, size_t limit)
{
    const struct boundary *boundaries = ARRAY_ITEMS(window->boundaries, struct boundary), *last = boundaries,
                          *file = boundaries;
    for (size_t i = 1; i < ARRAY_COUNT(window->boundaries, struct boundary) && boundaries[i].at <= limit; i++) {
        last = &boundaries[i];
        file = last->starts_file ? last : file;
    }
    struct boundary end = file->at > limit / 2 ? *file : *last;
    if (end.at == 0) {
        end.at = limit;
        end.position.offset += limit;
    }
    window->page.text.len = end.at;
    window->page.next = end.position;
}

const struct diff_page *diff_window_finish(struct diff_window *window)
{
    struct diff_page *page = &window->page;
    const struct diff_choice *choice = &window->choice;
    if (!window->stopped)
        diff_parser_finish(window->parser);
    page->counted_all = !window->stopped;
    page->changed = choice->from.fingerprint && choice->from.fingerprint != window->fingerprint_at_start;
    page->beyond_end = choice->from.offset > 0 && choice->from.offset >= window->bytes_seen;
    page->text = buf_str(window->whole);
    if (window->is_first && escape_fit(page->text, choice->budget).len == page->text.len)
        return page;
    page->statistics = buf_str(window->statistics);
    page->text = buf_str(window->text);
    size_t fitting = escape_fit(page->text, choice->budget - page->statistics.len).len;
    page->more = fitting < page->text.len || window->has_deferred;
    page->next = window->first_deferred;
    if (fitting < page->text.len)
        cut(window, fitting);
    return page;
}
