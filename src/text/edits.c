#include "text/edits.h"

#include <inttypes.h>

#include "base/json_write.h"
#include "base/utf8.h"
#include "text/lines.h"

#define SLICE_BYTES (512 * KIB)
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

/* Looks for the run of as many lines as the wanted text has that is most like it. Of a very long text only the first
 * lines are compared, and the run goes on to the end of the file. */
struct nearest_search {
    bool known[TRIGRAM_SLOTS], is_cut;
    size_t wanted_lines, wanted_trigrams;
    struct str start, end; /* the rest of the file, from either end of the window */
    size_t lines;
    struct trigram_count window, ring[MAX_COMPARED_LINES];
    struct str best; /* empty when nothing is alike */
    double best_likeness;
};

static struct nearest_search *start_search(struct arena *arena, struct str file, struct str wanted)
{
    struct nearest_search *search = ARENA_NEW(arena, struct nearest_search);
    for (; wanted.len > 0 && search->wanted_lines < MAX_COMPARED_LINES; search->wanted_lines++)
        search->wanted_trigrams += count_trigrams(take_line(&wanted), search->known, true).all;
    search->is_cut = wanted.len > 0;
    search->start = search->end = file;
    search->best_likeness = 0.2;
    return search;
}

static void advance_window(struct nearest_search *search)
{
    struct trigram_count entering = count_trigrams(take_line(&search->end), search->known, false);
    struct trigram_count *window = &search->window, *leaving = &search->ring[search->lines % search->wanted_lines];
    if (++search->lines > search->wanted_lines)
        take_line(&search->start);
    window->all += entering.all - leaving->all;
    window->known += entering.known - leaving->known;
    *leaving = entering;
    double likeness =
        (double)MIN(window->known, search->wanted_trigrams) / (double)(window->all + search->wanted_trigrams + 1);
    if (likeness > search->best_likeness) {
        search->best_likeness = likeness;
        search->best = search->is_cut ? search->start : str_head(search->start, search->start.len - search->end.len);
    }
}

static const char *explain_absence(struct arena *arena, struct str file, struct str wanted, struct str nearest)
{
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

/* Returns the problem, if it is known already. */
static const char *replace(struct arena *arena, struct text_edit *edit)
{
    struct buf *file = edit->file;
    struct str text = buf_str(file), old_text = edit->old_text, new_text = edit->new_text;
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
    if (!found) {
        edit->old_text = old_text;
        edit->nearest = start_search(arena, text, old_text);
        return NULL;
    }
    if (find(text, found + 1, old_text))
        return explain_repetition(arena, text, found, old_text);
    size_t at = (size_t)(found - text.data), after = text.len - at - old_text.len;
    buf_reserve(file, new_text.len);
    memmove(file->data + at + new_text.len, file->data + at + old_text.len, after);
    memcpy(file->data + at, new_text.data, new_text.len);
    file->len = at + new_text.len + after;
    return NULL;
}

bool edit_advance(struct arena *arena, struct text_edit *edit)
{
    struct nearest_search *search = edit->nearest;
    if (!search) {
        edit->problem = replace(arena, edit);
        return edit->nearest != NULL;
    }
    for (size_t until = search->end.len - MIN(search->end.len, SLICE_BYTES); search->end.len > until;)
        advance_window(search);
    if (search->end.len == 0)
        edit->problem = explain_absence(arena, buf_str(edit->file), edit->old_text, search->best);
    return search->end.len > 0;
}
