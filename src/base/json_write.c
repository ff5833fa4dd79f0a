#include "base/json_write.h"

#include <endian.h>

#include "base/utf8.h"

#define EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

static void separate(struct buf *out)
{
    if (out->len == 0)
        return;
    char last = out->data[out->len - 1];
    if (last != '{' && last != '[' && last != ':' && last != '\n')
        buf_add_char(out, ',');
}

void json_open(struct buf *out, char bracket)
{
    separate(out);
    buf_add_char(out, bracket);
}

void json_close(struct buf *out, char bracket)
{
    buf_add_char(out, bracket);
}

void json_key(struct buf *out, const char *key)
{
    json_open(out, '"');
    buf_add_cstr(out, key);
    buf_add(out, STR("\":"));
}

void json_open_at(struct buf *out, const char *key, char bracket)
{
    json_key(out, key);
    buf_add_char(out, bracket);
}

void json_key_escaped(struct buf *out, struct str key)
{
    json_add_str(out, key);
    buf_add_char(out, ':');
}

void json_reopen(struct buf *out)
{
    out->len--;
}

/* How many of eight bytes are ASCII that needs no escape, from the first on: a subtraction first borrows where a byte
 * is below the subtrahend. */
static size_t plain_prefix(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word = le64toh(word);
    uint64_t marks = word | (word - EVERY_BYTE(0x20)) | ((word ^ EVERY_BYTE('"')) - EVERY_BYTE(1)) |
                     ((word ^ EVERY_BYTE('\\')) - EVERY_BYTE(1));
    marks &= EVERY_BYTE(0x80);
    return marks ? (size_t)__builtin_ctzll(marks) / 8 : sizeof word;
}

/* Adds the first character of `text`, and returns its length there. */
static size_t add_character(struct buf *out, struct str text)
{
    static const char letters[0x80] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    unsigned char byte = (unsigned char)text.data[0];
    if (byte >= 0x80) {
        size_t len = utf8_char_len(text);
        buf_add(out, len > 0 ? (struct str){text.data, len} : STR("\xEF\xBF\xBD"));
        return MAX(len, 1);
    }
    if (letters[byte])
        buf_add(out, (struct str){(char[]){'\\', letters[byte]}, 2});
    else if (byte >= 0x20)
        buf_add_char(out, (char)byte);
    else
        buf_printf(out, "\\u%04x", byte);
    return 1;
}

void json_add_str(struct buf *out, struct str text)
{
    enum { WORD = sizeof(uint64_t) };
    buf_reserve(out, text.len + text.len / 8 + 4);
    json_open(out, '"');
    for (size_t at = 0; at < text.len;) {
        char *to = buf_reserve(out, text.len - at);
        size_t from = at;
        for (size_t plain = WORD; plain == WORD && text.len - at >= WORD; at += plain) {
            memcpy(to + (at - from), text.data + at, WORD);
            plain = plain_prefix(text.data + at);
        }
        out->len += at - from;
        if (at < text.len)
            at += add_character(out, (struct str){text.data + at, text.len - at});
    }
    buf_add_char(out, '"');
}

void json_add_cstr(struct buf *out, const char *text)
{
    json_add_str(out, str_of(text));
}

void json_add_raw(struct buf *out, struct str json)
{
    separate(out);
    buf_add(out, json);
}

void json_put_text(struct buf *out, const char *key, struct str text)
{
    json_key(out, key);
    json_add_str(out, text);
}

void json_put_str(struct buf *out, const char *key, struct str text)
{
    if (text.len > 0)
        json_put_text(out, key, text);
}

void json_put_cstr(struct buf *out, const char *key, const char *text)
{
    json_put_str(out, key, str_of(text));
}

void json_put_flag(struct buf *out, const char *key, bool flag)
{
    if (flag)
        json_put_bool(out, key, true);
}

void json_put_int(struct buf *out, const char *key, int64_t value)
{
    json_key(out, key);
    buf_add_int(out, value);
}

void json_put_size(struct buf *out, const char *key, size_t value)
{
    json_put_int(out, key, (int64_t)value);
}

void json_put_bool(struct buf *out, const char *key, bool value)
{
    json_put_raw(out, key, value ? STR("true") : STR("false"));
}

void json_put_raw(struct buf *out, const char *key, struct str json)
{
    json_key(out, key);
    buf_add(out, json);
}

void json_put_words(struct buf *out, const char *key, const char *const *words)
{
    json_open_at(out, key, '[');
    for (; words && *words; words++)
        json_add_cstr(out, *words);
    json_close(out, ']');
}
