#include "text/diff.h"

#include "text/lines.h"

const char *const diff_status_names[] = {"modified", "added", "deleted", "renamed", "copied"};

struct diff_parser {
    const struct diff_handler *handler;
    void *context;
    enum { BEFORE_FILES, IN_HEADER, IN_BODY } place;
    uint64_t offset; /* of the first byte that is not handled yet */
    struct buf *unfinished, *header, *path, *old_path;
    bool in_long_line;
    struct diff_file file;
    struct diff_line line;
    int64_t old_number, new_number;
};

struct diff_parser *diff_parser_new(struct arena *arena, const struct diff_handler *handler, void *context)
{
    return ARENA_MAKE(arena, struct diff_parser, handler, context, .unfinished = arena_buf(arena),
                      .header = arena_buf(arena), .path = arena_buf(arena), .old_path = arena_buf(arena));
}

static int64_t take_number(struct str *text, int base, size_t max_digits)
{
    int64_t value = 0;
    for (; max_digits > 0 && text->len > 0 && text->data[0] >= '0' && text->data[0] < '0' + base; max_digits--) {
        value = value * base + (text->data[0] - '0');
        *text = str_skip(*text, 1);
    }
    return value;
}

/* Git quotes an unusual path as C would. */
static void read_path(struct buf *path, struct str text)
{
    static const char controls[256] = {
        ['a'] = '\a', ['b'] = '\b', ['t'] = '\t', ['n'] = '\n', ['v'] = '\v', ['f'] = '\f', ['r'] = '\r'};
    path->len = 0;
    if (!str_take_prefix(&text, "\"")) {
        buf_add(path, text);
        return;
    }
    str_take_suffix(&text, "\"");
    for (buf_add(path, str_cut(&text, '\\')); text.len > 0; buf_add(path, str_cut(&text, '\\'))) {
        char letter = text.data[0], control = controls[(unsigned char)letter];
        if (letter >= '0' && letter <= '3') {
            buf_add_char(path, (char)take_number(&text, 8, 3));
        } else {
            buf_add(path, (struct str){control ? &control : &letter, 1});
            text = str_skip(text, 1);
        }
    }
}

static void end_header(struct diff_parser *parser)
{
    if (parser->place != IN_HEADER)
        return;
    parser->place = IN_BODY;
    parser->file.path = buf_str(parser->path);
    parser->file.old_path = buf_str(parser->old_path);
    parser->file.header = buf_str(parser->header);
    if (parser->handler->on_file)
        parser->handler->on_file(parser->context, &parser->file);
}

static void end_file(struct diff_parser *parser)
{
    end_header(parser);
    if (parser->place == IN_BODY && parser->handler->on_file_end)
        parser->handler->on_file_end(parser->context, &parser->file);
}

static void start_file(struct diff_parser *parser, struct str line)
{
    end_file(parser);
    parser->place = IN_HEADER;
    parser->file = (struct diff_file){.offset = parser->offset};
    parser->header->len = parser->old_path->len = 0;
    str_take_suffix(&line, "\n");
    if (!str_take_prefix(&line, "diff --git ")) {
        read_path(parser->path, str_skip(line, strlen("diff --cc ")));
        return;
    }
    /* "a/PATH b/PATH", with spaces unquoted. The halves differ only where later lines name both paths. */
    read_path(parser->path, str_skip(line, line.len / 2 + 1));
    buf_drop(parser->path, MIN(parser->path->len, strlen("b/")));
}

static void read_header_line(struct diff_parser *parser, struct str line)
{
    struct diff_file *file = &parser->file;
    buf_add(parser->header, line);
    str_take_suffix(&line, "\n");
    bool renames = str_take_prefix(&line, "rename ");
    if (renames || str_take_prefix(&line, "copy ")) {
        file->status = renames ? DIFF_RENAMED : DIFF_COPIED;
        struct buf *path = str_is(str_cut(&line, ' '), "from") ? parser->old_path : parser->path;
        read_path(path, line);
    } else if (str_starts(line, "new file ")) {
        file->status = DIFF_ADDED;
    } else if (str_starts(line, "deleted file ")) {
        file->status = DIFF_DELETED;
    } else if (str_starts(line, "Binary files ") || str_is(line, "GIT binary patch")) {
        file->binary = true;
    }
}

static void start_hunk(struct diff_parser *parser, struct str line)
{
    str_cut(&line, '-');
    parser->old_number = take_number(&line, 10, 18);
    str_cut(&line, '+');
    parser->new_number = take_number(&line, 10, 18);
    parser->line = (struct diff_line){DIFF_HUNK, parser->old_number, parser->new_number};
}

static void classify(struct diff_parser *parser, struct str raw)
{
    struct diff_line *line = &parser->line;
    char mark = raw.data[0];
    *line = (struct diff_line){DIFF_OTHER};
    if (parser->place == BEFORE_FILES)
        return;
    if (mark == '@')
        start_hunk(parser, raw);
    /* With diff.suppressBlankEmpty, an empty line of context has no mark. */
    if (mark != ' ' && mark != '+' && mark != '-' && mark != '\n')
        return;
    line->kind = mark == '+' ? DIFF_ADDITION : mark == '-' ? DIFF_DELETION : DIFF_CONTEXT;
    line->old_number = mark == '+' ? 0 : parser->old_number++;
    line->new_number = mark == '-' ? 0 : parser->new_number++;
    line->text = (struct str){raw.data + 1, raw.len - 1 - (raw.len > 1 && raw.data[raw.len - 1] == '\n')};
    parser->file.additions += mark == '+';
    parser->file.deletions += mark == '-';
}

static void emit(struct diff_parser *parser, struct str raw)
{
    parser->line.raw = raw;
    parser->line.offset = parser->offset;
    if (parser->handler->on_line)
        parser->handler->on_line(parser->context, parser->place == BEFORE_FILES ? NULL : &parser->file, &parser->line);
}

/* A whole line, or the first DIFF_MAX_LINE bytes of one. */
static void read_line(struct diff_parser *parser, struct str raw)
{
    parser->in_long_line = raw.data[raw.len - 1] != '\n';
    if (raw.data[0] == 'd' && (str_starts(raw, "diff --git ") || str_starts(raw, "diff --cc ")))
        start_file(parser, raw);
    if (parser->place == IN_HEADER && raw.data[0] != '@' && parser->header->len + raw.len < DIFF_MAX_LINE) {
        read_header_line(parser, raw);
    } else {
        end_header(parser);
        classify(parser, raw);
        emit(parser, raw);
    }
    parser->offset += raw.len;
}

static void read_rest(struct diff_parser *parser, struct str piece)
{
    parser->in_long_line = piece.data[piece.len - 1] != '\n';
    parser->line = (struct diff_line){DIFF_REST, parser->line.old_number, parser->line.new_number};
    emit(parser, piece);
    parser->offset += piece.len;
}

void diff_parser_feed(struct diff_parser *parser, struct str bytes)
{
    struct buf *unfinished = parser->unfinished;
    while (bytes.len > 0) {
        struct str ahead = {bytes.data, MIN(bytes.len, DIFF_MAX_LINE - unfinished->len)}, piece = take_line(&ahead);
        bytes = (struct str){bytes.data + piece.len, bytes.len - piece.len};
        bool complete = piece.data[piece.len - 1] == '\n' || unfinished->len + piece.len == DIFF_MAX_LINE;
        if (parser->in_long_line) {
            read_rest(parser, piece);
        } else if (complete && unfinished->len == 0) {
            read_line(parser, piece);
        } else {
            buf_add(unfinished, piece);
            if (complete) {
                read_line(parser, buf_str(unfinished));
                unfinished->len = 0;
            }
        }
    }
}

void diff_parser_finish(struct diff_parser *parser)
{
    if (parser->unfinished->len > 0)
        read_line(parser, buf_str(parser->unfinished));
    end_file(parser);
}
