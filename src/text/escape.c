#include "text/escape.h"

#include "base/utf8.h"

/* The length of the character that starts `text`, or 0 when its first byte has to be escaped. */
static size_t plain_len(struct str text)
{
    return text.data[0] == '\\' && str_starts(text, "\\x") ? 0 : utf8_char_len(text);
}

struct str escape_fit(struct str text, size_t room)
{
    struct str head = utf8_head_lines(text, room);
    if (utf8_valid(head))
        return head;
    size_t len = 0, line_end = 0;
    while (len < text.len) {
        size_t plain = plain_len(str_skip(text, len)), cost = plain ? plain : ESCAPE_MAX_UNIT;
        if (cost > room)
            return str_head(text, line_end ? line_end : len);
        room -= cost;
        len += MAX(plain, 1);
        if (text.data[len - 1] == '\n')
            line_end = len;
    }
    return text;
}

bool escape_add(struct buf *out, struct str text)
{
    if (utf8_valid(text)) {
        buf_add(out, text);
        return false;
    }
    while (text.len > 0) {
        size_t plain = plain_len(text);
        if (plain)
            buf_add(out, str_head(text, plain));
        else
            buf_printf(out, "\\x%02X", (unsigned char)text.data[0]);
        text = str_skip(text, MAX(plain, 1));
    }
    return true;
}
