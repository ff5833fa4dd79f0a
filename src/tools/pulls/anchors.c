#include "tools/pulls/anchors.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "text/diff.h"

enum { MAX_QUOTE_LINES = 64, MAX_SHOWN = 8, MAX_PROBLEMS = 10 };
enum side { SIDE_NEW, SIDE_OLD, SIDE_COUNT };

static const char *const position_names[] = {"new_position", "old_position"};

/* Line numbers in rising order, of which the first few runs are kept for a message. */
struct line_set {
    struct {
        int64_t first, last;
    } runs[MAX_SHOWN];
    size_t run_count;
    int64_t count;
    bool has_more;
};

struct anchor {
    const struct json *comment;
    struct str path;
    struct suggestion paths;
    size_t least_difference; /* of the paths that were offered to it */
    bool file_seen, in_file;
    enum side side;
    int64_t position; /* 0 when only a quote was given */
    bool position_found;
    int64_t moved_by;      /* lines by which the diff moves the one that fits, if it leaves it unchanged */
    struct line_set shown; /* the diff's lines on that side */

    struct str quote[MAX_QUOTE_LINES];
    size_t quote_lines;
    /* Bit i: the quote's lines up to i end at the line just read. They are sought on each side alone, and among all the
     * lines as the diff shows them, where removed and added ones follow each other. */
    uint64_t matching[SIDE_COUNT], matching_as_shown;
    struct line_set quoted_at[SIDE_COUNT];
};

struct anchors {
    struct arena *arena;
    struct diff_parser *parser;
    struct anchor *all;
    size_t count, in_file_count, finished_count;
};

static void line_set_add(struct line_set *set, int64_t number)
{
    set->count++;
    if (set->run_count > 0 && set->runs[set->run_count - 1].last == number - 1) {
        set->runs[set->run_count - 1].last = number;
    } else if (set->run_count < MAX_SHOWN) {
        set->runs[set->run_count].first = set->runs[set->run_count].last = number;
        set->run_count++;
    } else {
        set->has_more = true;
    }
}

static const char *line_set_text(struct arena *arena, const struct line_set *set)
{
    struct buf *text = arena_buf(arena);
    for (size_t i = 0; i < set->run_count; i++) {
        buf_printf(text, "%s%" PRId64, i > 0 ? ", " : "", set->runs[i].first);
        if (set->runs[i].last > set->runs[i].first)
            buf_printf(text, "-%" PRId64, set->runs[i].last);
    }
    buf_add_cstr(text, set->has_more ? ", ..." : set->count == 0 ? "none" : "");
    return buf_cstr(text);
}

/* The bytes of the longer path that lie between what the two have in common at their start and at their end. */
static size_t difference_of(struct str a, struct str b)
{
    size_t shorter = MIN(a.len, b.len), start = 0, end = 0;
    while (start < shorter && a.data[start] == b.data[start])
        start++;
    while (start + end < shorter && a.data[a.len - 1 - end] == b.data[b.len - 1 - end])
        end++;
    return MAX(a.len, b.len) - start - end;
}

/* An edit distance for every comment and every changed file would hold up the loop, so a path is offered only if a
 * cheaper measure puts it nearer than those before it. */
static void offer_path(struct arena *arena, struct anchor *anchor, struct str path)
{
    struct suggestion *paths = &anchor->paths;
    size_t difference = difference_of(anchor->path, path);
    if (difference >= anchor->least_difference)
        return;
    anchor->least_difference = difference;
    suggest_offer(paths, path);
    for (size_t i = 0; i < paths->count; i++)
        if (paths->nearest[i].data == path.data)
            paths->nearest[i] = arena_str(arena, path);
}

static void on_file(void *context, const struct diff_file *file)
{
    struct anchors *anchors = context;
    for (struct anchor *anchor = anchors->all; anchor < anchors->all + anchors->count; anchor++) {
        if (anchor->file_seen)
            continue;
        anchor->file_seen = anchor->in_file = str_equal(anchor->path, file->path);
        anchors->in_file_count += anchor->in_file;
        if (str_equal(anchor->path, file->old_path))
            anchor->paths = (struct suggestion){anchor->path, {arena_str(anchors->arena, file->path)}, .count = 1};
        else
            offer_path(anchors->arena, anchor, file->path);
    }
}

static void on_file_end(void *context, const struct diff_file *file)
{
    (void)file;
    struct anchors *anchors = context;
    for (size_t i = 0; i < anchors->count; i++)
        anchors->all[i].in_file = false;
    anchors->finished_count += anchors->in_file_count;
    anchors->in_file_count = 0;
}

/* Whether the whole quote ends at this line. It may have been copied with the diff's marks, so those are searched too.
 */
static bool advance_quote(const struct anchor *anchor, uint64_t *state, const struct diff_line *line)
{
    uint64_t candidates = *state << 1 | 1, matching = 0;
    for (size_t i = 0; i < anchor->quote_lines; i++) {
        struct str part = anchor->quote[i];
        if (candidates >> i & 1 && (part.len > 0 ? memmem(line->raw.data, line->raw.len, part.data, part.len) != NULL
                                                 : str_trim(line->text).len == 0))
            matching |= (uint64_t)1 << i;
    }
    *state = matching;
    return matching >> (anchor->quote_lines - 1) & 1;
}

static void match_line(struct anchor *anchor, const struct diff_line *line)
{
    bool fits_as_shown = anchor->quote_lines > 1 && advance_quote(anchor, &anchor->matching_as_shown, line);
    for (enum side side = SIDE_NEW; side < SIDE_COUNT; side++) {
        int64_t number = side == SIDE_NEW ? line->new_number : line->old_number;
        if (number == 0)
            continue;
        bool fits = anchor->quote_lines == 0 || advance_quote(anchor, &anchor->matching[side], line) || fits_as_shown;
        if (fits)
            line_set_add(&anchor->quoted_at[side], number);
        if (fits && side == SIDE_NEW && line->kind == DIFF_CONTEXT && (!anchor->position || number == anchor->position))
            anchor->moved_by = line->new_number - line->old_number;
        if (side == anchor->side) {
            line_set_add(&anchor->shown, number);
            anchor->position_found |= fits && number == anchor->position;
        }
    }
}

static void on_line(void *context, const struct diff_file *file, const struct diff_line *line)
{
    (void)file;
    struct anchors *anchors = context;
    if (anchors->in_file_count == 0 || line->kind == DIFF_OTHER || line->kind == DIFF_REST)
        return;
    for (struct anchor *anchor = anchors->all; anchor < anchors->all + anchors->count; anchor++) {
        if (line->kind == DIFF_HUNK)
            anchor->matching[SIDE_NEW] = anchor->matching[SIDE_OLD] = anchor->matching_as_shown = 0;
        else if (anchor->in_file)
            match_line(anchor, line);
    }
}

static void read_comment(struct anchor *anchor, const struct json *comment)
{
    anchor->comment = comment;
    anchor->least_difference = SIZE_MAX;
    anchor->paths.given = anchor->path = json_get_str(comment, "path");
    /* Given both, the forge would take the old line, and a reviewer means the new. */
    anchor->side = json_get(comment, "old_position") && !json_get(comment, "new_position") ? SIDE_OLD : SIDE_NEW;
    anchor->position = json_get_int(comment, position_names[anchor->side]);
    /* A longer quote is known by its last lines. */
    for (struct str rest = str_trim(json_get_str(comment, "quote")); rest.len > 0;) {
        if (anchor->quote_lines == MAX_QUOTE_LINES)
            memmove(anchor->quote, anchor->quote + 1, --anchor->quote_lines * sizeof(anchor->quote[0]));
        anchor->quote[anchor->quote_lines++] = str_trim(str_cut(&rest, '\n'));
    }
}

struct anchors *anchors_new(struct arena *arena, const struct json *comments)
{
    static const struct diff_handler handler = {on_file, on_line, on_file_end};
    struct anchors *anchors = ARENA_NEW(arena, struct anchors);
    *anchors = (struct anchors){arena, diff_parser_new(arena, &handler, anchors),
                                ARENA_ARRAY(arena, struct anchor, json_count(comments))};
    json_each (comment, comments)
        read_comment(&anchors->all[anchors->count++], comment);
    return anchors;
}

static bool on_data(void *context, struct str bytes)
{
    struct anchors *anchors = context;
    diff_parser_feed(anchors->parser, bytes);
    return anchors->finished_count < anchors->count;
}

const struct sink anchors_sink = {.on_data = on_data};

/* Settles the anchor's side and position, or says why it cannot. */
static const char *settle(struct arena *arena, struct anchor *anchor)
{
    if (!anchor->file_seen)
        return arena_printf(arena, "the pull request does not change that file.%s",
                            suggest_sentence(arena, &anchor->paths));
    if (anchor->position_found)
        return NULL;
    if (anchor->quote_lines == 0 && anchor->position == 0)
        return "give quote, new_position or old_position.";
    if (anchor->quote_lines == 0)
        return arena_printf(arena, "%s %" PRId64 " is not a line of the diff, which on that side has: %s.",
                            position_names[anchor->side], anchor->position, line_set_text(arena, &anchor->shown));
    anchor->side = anchor->quoted_at[anchor->side].count > 0 ? anchor->side
                   : anchor->side == SIDE_NEW                ? SIDE_OLD
                                                             : SIDE_NEW;
    const struct line_set *found = &anchor->quoted_at[anchor->side];
    if (found->count == 0)
        return "the quote is not in that file's diff. Copy it from get_pull_request_diff.";
    if (found->count > 1 || anchor->position > 0)
        return arena_printf(arena, "the quote ends at %s %s. Give %s.", position_names[anchor->side],
                            line_set_text(arena, found),
                            found->count > 1 ? "one of these with it, or a longer quote" : "that position, or none");
    anchor->position = found->runs[0].first;
    return NULL;
}

static const char *check_text(const struct anchor *anchor)
{
    if (!json_get(anchor->comment, "suggestion"))
        return json_get(anchor->comment, "body") ? NULL : "give body or suggestion.";
    return anchor->side == SIDE_OLD ? "a suggestion needs a line of the new file." : NULL;
}

static struct str body_of(struct arena *arena, const struct json *comment)
{
    struct str suggestion = json_get_str(comment, "suggestion");
    struct buf *body = arena_buf(arena), *fence = arena_buf(arena);
    buf_add(body, json_get_str(comment, "body"));
    if (suggestion.len == 0)
        return buf_str(body);
    size_t longest = 2;
    for (size_t i = 0, run = 0; i < suggestion.len; i++) {
        run = suggestion.data[i] == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    while (fence->len <= longest)
        buf_add_char(fence, '`');
    str_take_suffix(&suggestion, "\n");
    buf_join(body, "\n\n", buf_str(fence));
    buf_printf(body, "suggestion\n%.*s\n%s", STR_ARG(suggestion), buf_cstr(fence));
    return buf_str(body);
}

/* A line that moved down goes after those above it, and one that moved up after those below it. */
static int64_t rank_of(const struct anchor *anchor)
{
    if (anchor->side == SIDE_OLD || anchor->moved_by == 0)
        return 0;
    return anchor->moved_by > 0 ? anchor->position : INT64_MAX - anchor->position;
}

static int by_rank(const void *left, const void *right)
{
    const struct anchor *a = *(const struct anchor *const *)left, *b = *(const struct anchor *const *)right;
    return rank_of(a) != rank_of(b) ? COMPARE(rank_of(a), rank_of(b)) : COMPARE(a, b);
}

const char *anchors_finish(struct anchors *anchors, bool moved_last, struct json *placed)
{
    struct arena *arena = anchors->arena;
    if (anchors->finished_count < anchors->count)
        diff_parser_finish(anchors->parser);
    struct buf *problems = arena_buf(arena);
    struct anchor **order = ARENA_ARRAY(arena, struct anchor *, anchors->count);
    size_t problem_count = 0;
    for (size_t i = 0; i < anchors->count; i++) {
        struct anchor *anchor = order[i] = &anchors->all[i];
        const char *problem = settle(arena, anchor);
        problem = problem ? problem : check_text(anchor);
        if (problem && ++problem_count <= MAX_PROBLEMS)
            buf_printf(problems, "\ncomments[%zu], %s: %s", i, quoted(arena, anchor->path), problem);
    }
    if (problem_count > MAX_PROBLEMS)
        buf_printf(problems, "\nAnd %zu more.", problem_count - MAX_PROBLEMS);
    if (problem_count > 0)
        return buf_cstr(problems);
    if (moved_last)
        qsort(order, anchors->count, sizeof *order, by_rank);
    for (size_t i = 0; i < anchors->count; i++) {
        struct json *comment = json_new(arena, JSON_OBJECT);
        json_set(comment, "path", json_new_str(arena, order[i]->path));
        json_set(comment, "body", json_new_str(arena, body_of(arena, order[i]->comment)));
        json_set(comment, position_names[order[i]->side], json_new_int(arena, order[i]->position));
        json_append(placed, comment);
    }
    return NULL;
}
