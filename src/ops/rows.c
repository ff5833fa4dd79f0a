#include "ops/rows.h"

#include "base/json_write.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "text/compact.h"

void row_compact_body(struct arena *arena, struct json *row)
{
    struct json *body = json_get(row, "body");
    if (!json_is(body, JSON_STRING))
        return;
    struct buf compact = {0};
    compact_markdown(&compact, body->text);
    if (!str_equal(buf_str(&compact), body->text))
        body->text = arena_str(arena, buf_str(&compact));
    buf_free(&compact);
}

int64_t row_seconds(const struct json *row, const char *key)
{
    int64_t seconds = 0;
    timestamp_parse(json_get_str(row, key), &seconds);
    return seconds;
}

void row_put(struct buf *out, const struct json *row, const char *const *keys)
{
    for (; *keys; keys++)
        json_put(out, *keys, json_get(row, *keys));
}

bool row_put_body(struct buf *out, const struct json *row, size_t limit)
{
    struct str body = json_get_str(row, "body"), shown = utf8_head(body, limit);
    for (size_t start = out->len;; shown = utf8_head(shown, shown.len * 7 / 8)) {
        out->len = start;
        json_put_str(out, "body", shown);
        if (out->len - start <= limit)
            break;
    }
    json_put_flag(out, "body_cut", shown.len < body.len);
    return shown.len < body.len;
}
