#include "text/lines.h"

#include "base/memory.h"

bool shows_binary(struct str bytes, uint64_t position)
{
    return position < BINARY_PROBE_BYTES && bytes.len > 0 &&
           memchr(bytes.data, '\0', MIN(bytes.len, BINARY_PROBE_BYTES - (size_t)position));
}

bool is_lfs_pointer(struct str content)
{
    return content.len < KIB && str_starts(content, "version https://git-lfs.github.com/spec/v1\n") &&
           str_contains(content, "\noid sha256:");
}

int64_t lfs_pointer_size(struct str pointer)
{
    int64_t size = 0;
    while (pointer.len > 0) {
        struct str line = str_cut(&pointer, '\n');
        if (str_take_prefix(&line, "size "))
            str_to_int(line, &size);
    }
    return MAX(size, 0);
}

uint64_t hash_text(struct str text)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < text.len; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * UINT64_C(0x100000001B3);
    return hash;
}

int64_t count_line_breaks(struct str text)
{
    /* The compiler turns a loop of fixed length into vector instructions. */
    enum { BLOCK = 128 };
    int64_t count = 0;
    size_t at = 0;
    for (; text.len - at >= BLOCK; at += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block = (uint8_t)(in_block + (text.data[at + i] == '\n'));
        count += in_block;
    }
    for (; at < text.len; at++)
        count += text.data[at] == '\n';
    return count;
}

struct str take_line(struct str *rest)
{
    const char *end = rest->len ? memchr(rest->data, '\n', rest->len) : NULL;
    struct str line = {rest->data, end ? (size_t)(end - rest->data) + 1 : rest->len};
    *rest = (struct str){line.len ? rest->data + line.len : rest->data, rest->len - line.len};
    return line;
}

struct str take_last_line(struct str *text)
{
    const char *previous_end = text->len > 0 ? memrchr(text->data, '\n', text->len - 1) : NULL;
    size_t start = previous_end ? (size_t)(previous_end - text->data) + 1 : 0;
    struct str line = str_skip(*text, start);
    text->len = start;
    return line;
}
