#include "text/log_quote.h"

#include "base/utf8.h"

void log_add_clipped(struct buf *out, struct str line, size_t focus, size_t width)
{
    if (line.len > width && focus > width / 2) {
        line = str_skip(line, utf8_head(line, MIN(focus - width / 2, line.len - width)).len);
        buf_add(out, STR("…"));
    }
    struct str shown = utf8_head(line, width);
    buf_add(out, shown);
    if (shown.len < line.len)
        buf_add(out, STR("…"));
}

void log_add_number(struct buf *out, int64_t previous, int64_t number, bool matters)
{
    if (previous > 0 && number != previous && number != previous + 1)
        buf_add(out, STR("--\n"));
    buf_add_int(out, number);
    buf_add_char(out, matters ? ':' : '-');
}

void log_history_add(struct log_history *history, int64_t number, struct str line)
{
    size_t slot = (size_t)number % COUNT_OF(history->lines);
    line = str_head(line, sizeof history->lines[slot].text);
    history->lines[slot].number = number;
    history->lines[slot].len = line.len;
    memcpy(history->lines[slot].text, line.data, line.len);
}

struct str log_history_get(const struct log_history *history, int64_t number)
{
    size_t slot = (size_t)number % COUNT_OF(history->lines);
    if (number < 1 || history->lines[slot].number != number)
        return (struct str){0};
    return (struct str){history->lines[slot].text, history->lines[slot].len};
}
