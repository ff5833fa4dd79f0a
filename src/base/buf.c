#include "base/buf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void buf_grow(struct buf *buf, size_t extra)
{
    buf->capacity = MAX(buf->len + extra + 1, MAX(buf->capacity * 2, 256));
    buf->data = must(realloc(buf->data, buf->capacity));
}

const char *buf_cstr(struct buf *buf)
{
    *buf_reserve(buf, 0) = '\0';
    return buf->data;
}

void buf_add_int(struct buf *buf, int64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--at] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        buf_add_char(buf, '-');
    buf_add(buf, (struct str){digits + at, sizeof digits - at});
}

void buf_join(struct buf *buf, const char *separator, struct str item)
{
    if (buf->len > 0)
        buf_add_cstr(buf, separator);
    buf_add(buf, item);
}

void buf_vprintf(struct buf *buf, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = buf_reserve(buf, 0);
    size_t room = buf->capacity - buf->len;
    int written = vsnprintf(end, room, format, arguments);
    size_t len = written > 0 ? (size_t)written : 0;
    if (len >= room)
        (void)vsnprintf(buf_reserve(buf, len), len + 1, format, again);
    buf->len += len;
    va_end(again);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(buf, format, arguments);
    va_end(arguments);
}

void buf_drop(struct buf *buf, size_t len)
{
    buf->len -= len;
    if (buf->len > 0 && len > 0)
        memmove(buf->data, buf->data + len, buf->len);
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

int buf_read_file(struct buf *buf, const char *path, size_t limit)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    /* Growing step by step would touch twice the memory. A pipe has no size, and still has to. */
    struct stat status;
    if (fstat(file, &status) == 0)
        buf_reserve(buf, MIN((size_t)status.st_size, limit) + 16 * KIB);
    size_t start = buf->len;
    ssize_t got;
    while ((got = read(file, buf_reserve(buf, 16 * KIB), 16 * KIB)) > 0 && buf->len - start <= limit)
        buf->len += (size_t)got;
    int error = got < 0 ? errno : buf->len - start > limit ? EFBIG : 0;
    close(file);
    return error;
}
