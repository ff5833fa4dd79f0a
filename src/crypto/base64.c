/* Mbed TLS's base64 runs in constant time, for private keys, and would hold the loop for 100 ms on a file of 7 MB. */
#include "crypto/crypto.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void encode_group(const unsigned char from[3], char to[4])
{
    unsigned bits = (unsigned)(from[0] << 16 | from[1] << 8 | from[2]);
    to[0] = alphabet[bits >> 18];
    to[1] = alphabet[bits >> 12 & 63];
    to[2] = alphabet[bits >> 6 & 63];
    to[3] = alphabet[bits & 63];
}

void base64_encode(struct buf *out, struct str data)
{
    size_t groups = data.len / 3, rest = data.len % 3, len = (data.len + 2) / 3 * 4;
    char *to = buf_reserve(out, len);
    for (size_t i = 0; i < groups; i++)
        encode_group((const unsigned char *)data.data + 3 * i, to + 4 * i);
    if (rest > 0) {
        unsigned char last[3] = {0};
        memcpy(last, data.data + 3 * groups, rest);
        encode_group(last, to + 4 * groups);
        memset(to + 4 * groups + rest + 1, '=', 3 - rest);
    }
    out->len += len;
}

/* For each byte, one more than its value as a digit, or 0. */
static const unsigned char *digit_table(void)
{
    static unsigned char table[256];
    for (unsigned char i = 0; i < 64 && !table['/']; i++)
        table[(unsigned char)alphabet[i]] = i + 1;
    return table;
}

/* Spaces may only end a line. Skipping others would let prose pass for base64. */
static bool is_line_end(struct str text, size_t at)
{
    const char *next = at + 1 < text.len ? text.data + at + 1 : "\n";
    return text.data[at] == '\n' || text.data[at] == '\r' ||
           (text.data[at] == ' ' && (*next == ' ' || *next == '\r' || *next == '\n'));
}

bool base64_decode(struct buf *out, struct str text)
{
    const unsigned char *table = digit_table();
    char *start = buf_reserve(out, text.len / 4 * 3), *to = start;
    size_t digits = 0, padding = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.data[i];
        unsigned digit = table[(unsigned char)byte];
        if (digit == 0 || padding > 0) {
            if (is_line_end(text, i))
                continue;
            if (byte != '=' || ++padding > 2)
                return false;
            digit = 1;
        }
        bits = bits << 6 | (digit - 1);
        if (++digits % 4 == 0) {
            *to++ = (char)(bits >> 16);
            *to++ = (char)(bits >> 8);
            *to++ = (char)bits;
        }
    }
    if (digits % 4 != 0)
        return false;
    out->len += (size_t)(to - start) - padding;
    return true;
}
