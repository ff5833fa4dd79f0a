#include "base/utf8.h"

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

size_t utf8_char_len(struct str text)
{
    if (text.len == 0)
        return 0;
    unsigned char lead = (unsigned char)text.data[0];
    if (lead < 0x80)
        return 1;
    size_t len = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    if (len == 0 || text.len < len)
        return 0;
    for (size_t i = 1; i < len; i++)
        if (!is_continuation(text.data[i]))
            return 0;
    unsigned char second = (unsigned char)text.data[1];
    bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
    bool not_a_character = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
    return overlong || not_a_character ? 0 : len;
}

bool utf8_valid(struct str text)
{
    for (size_t at = 0; at < text.len;) {
        uint64_t word;
        if (text.len - at >= sizeof word) {
            memcpy(&word, text.data + at, sizeof word);
            if (!(word & UINT64_C(0x8080808080808080))) {
                at += sizeof word;
                continue;
            }
        }
        size_t len = utf8_char_len((struct str){text.data + at, text.len - at});
        if (len == 0)
            return false;
        at += len;
    }
    return true;
}

struct str utf8_head(struct str text, size_t limit)
{
    if (text.len <= limit)
        return text;
    size_t len = limit;
    while (len > 0 && limit - len < 3 && is_continuation(text.data[len]))
        len--;
    return str_head(text, len);
}

struct str utf8_head_lines(struct str text, size_t limit)
{
    if (text.len <= limit)
        return text;
    const char *line_end = memrchr(text.data, '\n', limit);
    return line_end ? str_head(text, (size_t)(line_end - text.data) + 1) : utf8_head(text, limit);
}
