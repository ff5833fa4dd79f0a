#include "base/json_write.h"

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

static bool is_plain(unsigned char byte)
{
    return byte >= 0x20 && byte < 0x80 && byte != '"' && byte != '\\';
}

/* is_plain for eight bytes at once: a subtraction borrows exactly where a byte is below the subtrahend. */
static bool all_plain(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    uint64_t marks = word | (word - EVERY_BYTE(0x20)) | ((word ^ EVERY_BYTE('"')) - EVERY_BYTE(1)) |
                     ((word ^ EVERY_BYTE('\\')) - EVERY_BYTE(1));
    return !(marks & EVERY_BYTE(0x80));
}

static void add_escape(struct buf *out, unsigned char byte)
{
    static const char letters[0x80] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (byte >= 0x80)
        buf_add(out, STR("\xEF\xBF\xBD"));
    else if (letters[byte])
        buf_add(out, (struct str){(char[]){'\\', letters[byte]}, 2});
    else
        buf_printf(out, "\\u%04x", byte);
}

void json_add_str(struct buf *out, struct str text)
{
    buf_reserve(out, text.len + text.len / 8 + 4);
    json_open(out, '"');
    size_t copied = 0;
    for (size_t at = 0; at < text.len;) {
        while (text.len - at >= 8 && all_plain(text.data + at))
            at += 8;
        while (at < text.len && is_plain((unsigned char)text.data[at]))
            at++;
        if (at == text.len)
            break;
        unsigned char byte = (unsigned char)text.data[at];
        size_t character = byte >= 0x80 ? utf8_char_len((struct str){text.data + at, text.len - at}) : 0;
        if (character > 0) {
            at += character;
            continue;
        }
        buf_add(out, (struct str){text.data + copied, at - copied});
        add_escape(out, byte);
        copied = ++at;
    }
    buf_add(out, str_skip(text, copied));
    buf_add_char(out, '"');
}

void json_add_cstr(struct buf *out, const char *text)
{
    json_add_str(out, str_of(text));
}

void json_add_int(struct buf *out, int64_t value)
{
    separate(out);
    buf_add_int(out, value);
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
