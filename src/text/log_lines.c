#include "text/log_lines.h"

#include <ctype.h>
#include <endian.h>

#define EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

enum { ESCAPE = 0x1b, BELL = 7 };

static const char *skip_range(const char *at, const char *end, char lowest, char highest)
{
    while (at < end && *at >= lowest && *at <= highest)
        at++;
    return at;
}

/* Gitea, Forgejo and GitHub begin each line with "2025-01-31T12:00:00.1234567Z ". GitLab may, and then adds a stream
 * such as "01O", and a blank or a plus. */
static const char *skip_timestamp(const char *start, const char *end)
{
    enum { FRACTION_AT = 20, USUAL_ZONE_AT = 27 };
    const char *line_break = memchr(start, '\n', (size_t)MIN(end - start, USUAL_ZONE_AT));
    end = line_break ? line_break : end;
    if (end - start <= FRACTION_AT || start[4] != '-' || start[7] != '-' || start[10] != 'T' || start[13] != ':' ||
        start[16] != ':' || start[19] != '.' || start[0] != '2')
        return start;
    if (end - start > USUAL_ZONE_AT + 1 && memcmp(start + USUAL_ZONE_AT, "Z ", 2) == 0)
        return start + USUAL_ZONE_AT + 2;
    const char *zone = skip_range(start + FRACTION_AT, end, '0', '9');
    bool is_gitlab = end - zone >= 6 && memcmp(zone, "Z ", 2) == 0 && isxdigit((unsigned char)zone[2]) &&
                     isxdigit((unsigned char)zone[3]) && (zone[4] == 'O' || zone[4] == 'E') &&
                     (zone[5] == ' ' || zone[5] == '+');
    return is_gitlab ? zone + 6 : start;
}

/* Copies up to the next control character, a word at a time: this loop sees nearly every byte of a log. */
static size_t copy_printable(char *to, const char *from, size_t available)
{
    size_t len = 0;
    for (uint64_t word; len + sizeof word <= available; len += sizeof word) {
        memcpy(&word, from + len, sizeof word);
        memcpy(to + len, &word, sizeof word);
        word = le64toh(word);
        uint64_t controls = (word - EVERY_BYTE(' ')) & ~word & EVERY_BYTE(0x80);
        if (controls)
            return len + (size_t)__builtin_ctzll(controls) / 8;
    }
    for (; len < available && (unsigned char)from[len] >= ' '; len++)
        to[len] = from[len];
    return len;
}

/* The line being written. */
struct cursor {
    char *start, *end;
    bool returned; /* to the first column: what comes next replaces the line */
};

/* Each of these takes what follows its introducer, and returns where that ends. None passes a line break. */
static const char *apply_control_sequence(struct cursor *line, const char *parameters, const char *end)
{
    const char *final = skip_range(parameters, end, ' ', '?');
    if (final == end || *final < '@' || *final > '~')
        return final;
    if (*final == 'G' && (final == parameters || (final == parameters + 1 && *parameters <= '1')))
        line->returned = true;
    else if (*final == 'K' && (line->returned || *parameters == '2'))
        line->end = line->start;
    return final + 1;
}

static const char *apply_escape(struct cursor *line, const char *at, const char *end)
{
    if (at < end && *at == '[')
        return apply_control_sequence(line, at + 1, end);
    if (at < end && *at == ']') {
        while (at < end && *at != BELL && *at != ESCAPE && *at != '\n')
            at++;
        return at;
    }
    at = skip_range(at, end, ' ', '/');
    return at < end && *at >= '0' && *at <= '~' ? at + 1 : at;
}

static void erase_character(struct cursor *line)
{
    while (line->end > line->start && (*--line->end & 0xc0) == 0x80) {
    }
}

/* Returns where the next line begins. */
static const char *clean_line(struct cursor *line, const char *at, const char *end)
{
    while (at < end) {
        if (line->returned && ((unsigned char)*at >= ' ' || *at == '\t'))
            *line = (struct cursor){line->start, line->start};
        size_t len = copy_printable(line->end, at, (size_t)(end - at));
        line->end += len;
        at += len;
        if (at == end)
            break;
        char control = *at++;
        if (control == '\n')
            break;
        if (control == ESCAPE)
            at = apply_escape(line, at, end);
        else if (control == '\r')
            line->returned = true;
        else if (control == '\b')
            erase_character(line);
        else if (control == '\t')
            *line->end++ = control;
    }
    return at;
}

int64_t log_clean(struct str raw, struct buf *out)
{
    char *to = buf_reserve(out, raw.len + 1);
    int64_t count = 0;
    for (const char *at = raw.data, *end = at + raw.len; at < end; count++) {
        struct cursor line = {to, to};
        if (*at == '\xef') /* GitHub joins parts that each begin with a byte-order mark */
            at = str_without_bom((struct str){at, (size_t)(end - at)}).data;
        at = clean_line(&line, skip_timestamp(at, end), end);
        to = line.end;
        *to++ = '\n';
    }
    out->len = (size_t)(to - out->data);
    return count;
}

static bool deliver(struct log_reader *reader, struct str raw, bool unfinished)
{
    reader->clean.len = 0;
    int64_t count = log_clean(raw, &reader->clean);
    struct log_block block = {buf_str(&reader->clean), reader->lines + 1, unfinished};
    reader->lines += unfinished ? 0 : count;
    reader->long_lines += unfinished && !reader->in_long_line;
    reader->in_long_line = unfinished;
    reader->partial.len = 0;
    return count == 0 || reader->on_block(reader->context, &block);
}

bool log_reader_feed(struct log_reader *reader, struct str chunk)
{
    struct buf *partial = &reader->partial;
    while (chunk.len > 0) {
        /* One byte more than fits, so that a line of exactly the limit still finds its end. */
        struct str slice = str_head(chunk, LOG_MAX_LINE - partial->len + 1);
        const char *line_end = (partial->len > 0 ? memchr : memrchr)(slice.data, '\n', slice.len);
        bool overflows = !line_end && partial->len + slice.len > LOG_MAX_LINE;
        slice.len = line_end ? (size_t)(line_end - slice.data) + 1 : slice.len - overflows;
        chunk = str_skip(chunk, slice.len);
        if (partial->len > 0 || !line_end) {
            buf_add(partial, slice);
            slice = buf_str(partial);
        }
        if ((line_end || overflows) && !deliver(reader, slice, overflows))
            return false;
    }
    return true;
}

void log_reader_finish(struct log_reader *reader)
{
    deliver(reader, buf_str(&reader->partial), false);
}

void log_reader_free(struct log_reader *reader)
{
    buf_free(&reader->partial);
    buf_free(&reader->clean);
}
