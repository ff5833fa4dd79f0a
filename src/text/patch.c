#include "text/patch.h"

#include <zlib.h>

enum { CONTEXT_LINES = 3, LITERAL_LINE_BYTES = 52 };
#define LITERAL_PIECE_BYTES (64 * KIB)

struct place {
    int old, new;
};

static int count_unchanged(const struct diff_side *old, const struct diff_side *new, struct place at)
{
    int count = 0;
    while (at.old + count < old->count && !old->changed[at.old + count] && !new->changed[at.new + count])
        count++;
    return count;
}

static struct place moved(struct place place, int lines)
{
    return (struct place){place.old + lines, place.new + lines};
}

static bool is_change(const struct diff_side *old, const struct diff_side *new, struct place at)
{
    return old->changed[at.old] || new->changed[at.new];
}

static struct place hunk_end(const struct diff_side *old, const struct diff_side *new, struct place at)
{
    for (;;) {
        while (old->changed[at.old])
            at.old++;
        while (new->changed[at.new])
            at.new ++;
        int gap = count_unchanged(old, new, at);
        if (gap > 2 * CONTEXT_LINES || !is_change(old, new, moved(at, gap)))
            return moved(at, MIN(gap, CONTEXT_LINES));
        at = moved(at, gap);
    }
}

static void add_line(struct buf *out, char mark, const struct diff_side *side, int index)
{
    struct str line = diff_side_lines(side, index, index + 1);
    buf_add_char(out, mark);
    buf_add(out, line);
    if (line.data[line.len - 1] != '\n')
        buf_add_cstr(out, "\n\\ No newline at end of file\n");
}

static void add_hunk(struct buf *out, const struct diff_side *old, const struct diff_side *new, struct place at,
                     struct place end)
{
    buf_printf(out, "@@ -%d,%d +%d,%d @@\n", at.old + (end.old > at.old), end.old - at.old, at.new + (end.new > at.new),
               end.new - at.new);
    while (at.old < end.old || at.new < end.new) {
        if (old->changed[at.old]) {
            add_line(out, '-', old, at.old++);
        } else if (new->changed[at.new]) {
            add_line(out, '+', new, at.new ++);
        } else {
            add_line(out, ' ', old, at.old);
            at = moved(at, 1);
        }
    }
}

/* Quotes as git does. A space needs no quotes, but a path that has one is easier to read with them. */
static void add_path(struct buf *out, const char *lead, const char *prefix, struct str path)
{
    bool quotes =
        str_contains(path, "\"") || str_contains(path, "\\") || str_contains(path, " ") || str_has_control(path);
    buf_printf(out, "%s%s%s", lead, quotes ? "\"" : "", prefix);
    for (size_t i = 0; i < path.len; i++) {
        unsigned char byte = (unsigned char)path.data[i];
        if (byte < ' ' || byte == 0x7F || byte == '"' || byte == '\\')
            buf_printf(out, byte == '"' || byte == '\\' ? "\\%c" : "\\%03o", byte);
        else
            buf_add_char(out, path.data[i]);
    }
    buf_add_cstr(out, quotes ? "\"" : "");
}

static void add_side(struct buf *out, const char *lead, const char *prefix, const struct patch_file *file)
{
    add_path(out, lead, file->mode ? prefix : "/dev/null", file->mode ? file->path : STR(""));
}

static void add_index(struct buf *out, const struct patch_file *before, const struct patch_file *after)
{
    const char *old = before->mode ? before->sha : "", *new = after->mode ? after->sha : "";
    if (!old || !new || strcmp(old, new) == 0)
        return;
    int digits = (int)strlen(*old ? old : new);
    if (!*old)
        buf_printf(out, "\nindex %0*d..%s", digits, 0, new);
    else if (!*new)
        buf_printf(out, "\nindex %s..%0*d", old, digits, 0);
    else
        buf_printf(out, "\nindex %s..%s", old, new);
    if (*old && *new &&strcmp(before->mode, after->mode) == 0)
        buf_printf(out, " %s", after->mode);
}

void patch_add_header(struct buf *out, const struct patch_file *before, const struct patch_file *after)
{
    add_path(out, "diff --git ", "a/", before->mode ? before->path : after->path);
    add_path(out, " ", "b/", after->mode ? after->path : before->path);
    if (!before->mode || !after->mode)
        buf_printf(out, "\n%s file mode %s", after->mode ? "new" : "deleted", after->mode ? after->mode : before->mode);
    else if (strcmp(before->mode, after->mode) != 0)
        buf_printf(out, "\nold mode %s\nnew mode %s", before->mode, after->mode);
    if (before->mode && after->mode && !str_equal(before->path, after->path)) {
        add_path(out, "\nrename from ", "", before->path);
        add_path(out, "\nrename to ", "", after->path);
    }
    add_index(out, before, after);
    buf_add_char(out, '\n');
}

void patch_add_hunks(struct buf *out, const struct patch_file *before, const struct patch_file *after,
                     const struct line_diff *diff)
{
    const struct diff_side *old = &diff->old, *new = &diff->new;
    size_t start = out->len;
    for (struct place at = {0};;) {
        at = moved(at, count_unchanged(old, new, at));
        if (!is_change(old, new, at))
            break;
        if (out->len == start) {
            add_side(out, "--- ", "a/", before);
            add_side(out, "\n+++ ", "b/", after);
            buf_add_char(out, '\n');
        }
        struct place end = hunk_end(old, new, at);
        add_hunk(out, old, new, moved(at, -MIN(at.old, CONTEXT_LINES)), end);
        at = end;
    }
}

void patch_add_difference(struct buf *out, const char *subject, const struct patch_file *before,
                          const struct patch_file *after)
{
    buf_add_cstr(out, subject);
    add_side(out, " ", "a/", before);
    add_side(out, " and ", "b/", after);
    buf_add_cstr(out, " differ\n");
}

/* A letter for the number of bytes, and then five digits in base 85 for every four of them. */
static void add_literal_line(struct buf *out, struct str bytes)
{
    static const char digits[] =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    buf_add_char(out, digits[9 + bytes.len]);
    for (size_t at = 0; at < bytes.len; at += 4) {
        uint32_t value = 0;
        for (size_t i = at; i < at + 4; i++)
            value = value << 8 | (i < bytes.len ? (unsigned char)bytes.data[i] : 0U);
        char *group = buf_reserve(out, 5);
        for (int i = 4; i >= 0; i--, value /= 85)
            group[i] = digits[value % 85];
        out->len += 5;
    }
    buf_add_char(out, '\n');
}

struct patch_literal {
    z_stream zlib;
    struct str rest;
};

static void end_deflating(void *zlib)
{
    deflateEnd(zlib);
}

struct patch_literal *patch_begin_literal(struct arena *arena, struct buf *out, struct str content)
{
    struct patch_literal *literal = ARENA_MAKE(arena, struct patch_literal, .rest = content);
    /* Gitea decodes a JSON string in time that grows with the square of its line breaks, so a short patch matters. */
    must(deflateInit(&literal->zlib, Z_BEST_SPEED) == Z_OK ? literal : NULL);
    arena_on_free(arena, end_deflating, &literal->zlib);
    buf_printf(out, "GIT binary patch\nliteral %zu\n", content.len);
    return literal;
}

bool patch_continue_literal(struct patch_literal *literal, struct buf *out)
{
    z_stream *zlib = &literal->zlib;
    zlib->next_in = (Bytef *)literal->rest.data;
    zlib->avail_in = (uInt)MIN(literal->rest.len, LITERAL_PIECE_BYTES);
    literal->rest = str_skip(literal->rest, zlib->avail_in);
    bool has_more = literal->rest.len > 0;
    do {
        char packed[100 * LITERAL_LINE_BYTES];
        zlib->next_out = (Bytef *)packed;
        zlib->avail_out = sizeof packed;
        deflate(zlib, has_more ? Z_NO_FLUSH : Z_FINISH);
        for (struct str rest = {packed, sizeof packed - zlib->avail_out}; rest.len > 0;
             rest = str_skip(rest, LITERAL_LINE_BYTES))
            add_literal_line(out, str_head(rest, LITERAL_LINE_BYTES));
    } while (zlib->avail_out == 0);
    if (!has_more) {
        buf_add_char(out, '\n');
        deflateEnd(zlib);
    }
    return has_more;
}
