#include "net/http_headers.h"

#include <time.h>

#include "base/timestamp.h"

bool http_headers_add(struct http_headers *headers, struct str piece, size_t limit)
{
    if (headers->lines.len + piece.len > limit)
        return false;
    buf_add(&headers->lines, piece);
    return true;
}

bool http_header_next(struct str *lines, const char *name, struct str *value)
{
    struct str wanted = str_of(name);
    while (lines->len > 0) {
        struct str line = str_cut(lines, '\n');
        if (line.len > wanted.len && line.data[wanted.len] == ':' &&
            str_equal_nocase(str_head(line, wanted.len), wanted)) {
            *value = str_trim(str_skip(line, wanted.len + 1));
            return true;
        }
    }
    return false;
}

struct str http_header(const struct http_headers *headers, const char *name)
{
    struct str lines = buf_str(&headers->lines), value = {0};
    http_header_next(&lines, name, &value);
    return value;
}

int64_t http_header_time(const struct http_headers *headers, const char *name)
{
    struct str value = http_header(headers, name);
    char date[40] = "";
    struct tm fields = {0};
    if (value.len == 0 || value.len >= sizeof date ||
        !strptime(memcpy(date, value.data, value.len), "%a, %d %b %Y %H:%M:%S GMT", &fields))
        return -1;
    return timegm(&fields);
}

int64_t http_retry_after(const struct http_headers *headers)
{
    int64_t seconds, time = http_header_time(headers, "retry-after");
    if (str_to_int(http_header(headers, "retry-after"), &seconds))
        return MAX(seconds, 0);
    return time < 0 ? -1 : MAX(time - timestamp_now(), 0);
}
