#include "text/edits.h"

#include <inttypes.h>

#include "base/json_write.h"
#include "base/utf8.h"
#include "text/lines.h"

enum { MAX_SHOWN_BYTES = 600, MAX_SHOWN_LINES = 5, MAX_COMPARED_LINES = 1024 };
enum { TRIGRAM_SLOTS = 1 << 16, LOWER_CASE_BIT = 'a' - 'A' };

static const char *find(struct str text, const char *from, struct str wanted)
{
    return memmem(from, text.len - (size_t)(from - text.data), wanted.data, wanted.len);
}

static int64_t line_number_at(struct str text, const char *at)
{
    return count_line_breaks(str_head(text, (size_t)(at - text.data))) + 1;
}

static bool is_ascii(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.data[i] > 127)
            return false;
    return true;
}

static bool has_bare_line_feed(struct str text)
{
    while (text.len > 0) {
        struct str line = take_line(&text);
        if (str_ends(line, "\n") && !str_ends(line, "\r\n"))
            return true;
    }
    return false;
}

static struct str with_line_ends(struct arena *arena, struct str text, const char *line_end)
{
    struct buf *out = arena_buf(arena);
    while (text.len > 0) {
        struct str line = take_line(&text);
        bool is_ended = str_take_suffix(&line, "\r\n") || str_take_suffix(&line, "\n");
        buf_add(out, line);
        buf_add_cstr(out, is_ended ? line_end : "");
    }
    return buf_str(out);
}

/* Likeness is judged by shared runs of three characters, without regard to white space or letter case. */
struct trigram_count {
    size_t all, known;
};

static struct trigram_count count_trigrams(struct str line, bool *known, bool learn)
{
    struct trigram_count count = {0};
    uint32_t recent = 0;
    for (size_t i = 0; i < line.len; i++) {
        unsigned char byte = (unsigned char)line.data[i];
        if (byte <= ' ')
            continue;
        recent = (recent << 8 | byte | LOWER_CASE_BIT) & 0xffffff;
        bool *slot = &known[(recent * UINT32_C(2654435761)) >> 16];
        if (learn)
            *slot = true;
        count.all++;
        count.known += *slot;
    }
    return count;
}

/* The run of as many lines as `wanted` has that is most like it; empty when none is. Of a very long text only the
 * first lines are compared, and the run goes on to the end of the file. */
static struct str nearest_lines(struct arena *arena, struct str file, struct str wanted)
{
    bool *known = ARENA_ARRAY(arena, bool, TRIGRAM_SLOTS);
    size_t wanted_lines = 0, wanted_trigrams = 0;
    for (; wanted.len > 0 && wanted_lines < MAX_COMPARED_LINES; wanted_lines++)
        wanted_trigrams += count_trigrams(take_line(&wanted), known, true).all;
    struct str best = {0}, start = file, end = file;
    struct trigram_count window = {0}, ring[MAX_COMPARED_LINES] = {0};
    double best_likeness = 0.2;
    for (size_t lines = 1, slot = 0; end.len > 0; lines++, slot = slot + 1 < wanted_lines ? slot + 1 : 0) {
        struct trigram_count entering = count_trigrams(take_line(&end), known, false);
        if (lines > wanted_lines)
            take_line(&start);
        window.all += entering.all - ring[slot].all;
        window.known += entering.known - ring[slot].known;
        ring[slot] = entering;
        double likeness = (double)MIN(window.known, wanted_trigrams) / (double)(window.all + wanted_trigrams + 1);
        if (likeness > best_likeness) {
            best_likeness = likeness;
            best = wanted.len > 0 ? start : str_head(start, start.len - end.len);
        }
    }
    return best;
}

static const char *explain_absence(struct arena *arena, struct str file, struct str wanted)
{
    struct str nearest = nearest_lines(arena, file, wanted);
    if (nearest.len == 0)
        return "old_text does not occur, and nothing is like it. Read the file again.";
    /* Of a long text, show where it starts to differ. */
    while (nearest.len > MAX_SHOWN_BYTES) {
        struct str rest = nearest;
        if (!str_equal(take_line(&rest), take_line(&wanted)))
            break;
        nearest = rest;
    }
    struct buf *shown = arena_buf(arena);
    json_add_str(shown, utf8_head_lines(nearest, MAX_SHOWN_BYTES));
    return arena_printf(arena, "old_text does not occur. The nearest text, from line %" PRId64 ", is %s.",
                        line_number_at(file, nearest.data), buf_cstr(shown));
}

static const char *explain_repetition(struct arena *arena, struct str file, const char *first, struct str wanted)
{
    struct buf *lines = arena_buf(arena);
    size_t count = 0;
    /* The second may overlap the first; counting every overlap could take quadratic time. */
    for (const char *at = first; at; at = find(file, at + (count == 1 ? 1 : wanted.len), wanted))
        if (++count <= MAX_SHOWN_LINES)
            buf_printf(lines, "%s%" PRId64, count > 1 ? ", " : "", line_number_at(file, at));
    return arena_printf(arena, "old_text occurs %zu times (lines %s%s). Add surrounding text to make it unique.", count,
                        buf_cstr(lines), count > MAX_SHOWN_LINES ? ", ..." : "");
}

const char *edit_apply(struct arena *arena, struct buf *file, struct str old_text, struct str new_text)
{
    struct str text = buf_str(file);
    if (shows_binary(text, 0))
        return "the file is binary. Replace it whole, with base64 content.";
    if (!(is_ascii(old_text) && is_ascii(new_text)) && !utf8_valid(text))
        return "the file is not UTF-8, so an edit may hold only ASCII. Replace it whole, with base64 content.";
    /* Text that was copied from a checkout can have other line ends than the file as it is stored. */
    bool has_crlf = str_contains(text, "\r\n");
    bool means_crlf =
        has_crlf && !str_contains(old_text, "\r") && (!has_bare_line_feed(text) || !find(text, text.data, old_text));
    if (means_crlf || (!has_crlf && str_contains(old_text, "\r\n"))) {
        old_text = with_line_ends(arena, old_text, means_crlf ? "\r\n" : "\n");
        new_text = with_line_ends(arena, new_text, means_crlf ? "\r\n" : "\n");
    }
    const char *found = find(text, text.data, old_text);
    if (!found)
        return explain_absence(arena, text, old_text);
    if (find(text, found + 1, old_text))
        return explain_repetition(arena, text, found, old_text);
    size_t at = (size_t)(found - text.data), after = text.len - at - old_text.len;
    buf_reserve(file, new_text.len);
    memmove(file->data + at + new_text.len, file->data + at + old_text.len, after);
    memcpy(file->data + at, new_text.data, new_text.len);
    file->len = at + new_text.len + after;
    return NULL;
}
