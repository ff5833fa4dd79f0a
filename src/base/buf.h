/* A growing byte buffer. Zeroed is empty. */
#pragma once

#include <stdarg.h>

#include "base/memory.h"
#include "base/str.h"

struct buf {
    char *data;
    size_t len, capacity;
};

void buf_grow(struct buf *buf, size_t extra);

/* Makes room for `extra` bytes and a NUL, and returns where they go. The caller advances `len`. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
    if (buf->capacity - buf->len <= extra)
        buf_grow(buf, extra);
    return buf->data + buf->len;
}

static inline void buf_add(struct buf *buf, struct str text)
{
    if (text.len == 0)
        return;
    memcpy(buf_reserve(buf, text.len), text.data, text.len);
    buf->len += text.len;
}

static inline void buf_add_char(struct buf *buf, char byte)
{
    *buf_reserve(buf, 1) = byte;
    buf->len++;
}

static inline void buf_add_cstr(struct buf *buf, const char *text)
{
    buf_add(buf, str_of(text));
}

/* Valid until the buffer next changes. */
static inline struct str buf_str(const struct buf *buf)
{
    return (struct str){buf->data ? buf->data : "", buf->len};
}

const char *buf_cstr(struct buf *buf);
void buf_add_int(struct buf *buf, int64_t value);
/* Adds `item`, after `separator` unless the buffer is empty. */
void buf_join(struct buf *buf, const char *separator, struct str item);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
void buf_vprintf(struct buf *buf, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
/* Removes the first `len` bytes. */
void buf_drop(struct buf *buf, size_t len);
/* Leaves the buffer empty and usable. */
void buf_free(struct buf *buf);

/* Appends a whole file. Returns 0 or an errno value, EFBIG past `limit` bytes. */
int buf_read_file(struct buf *buf, const char *path, size_t limit);
