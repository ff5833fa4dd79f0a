#include "base/json_outline.h"

enum { MAX_STRING = 512 };

static void keep(struct json_outline *outline, char byte)
{
    if (outline->depth > 1)
        return;
    if (outline->len < sizeof outline->text)
        outline->text[outline->len] = byte;
    outline->len++;
}

static void feed_string(struct json_outline *outline, char byte)
{
    keep(outline, byte);
    outline->in_string = outline->escaped || byte != '"';
    outline->escaped = !outline->escaped && byte == '\\';
    if (outline->in_string || outline->len - outline->string_at <= MAX_STRING)
        return;
    outline->len = outline->string_at;
    for (const char *letter = "null"; *letter; letter++)
        keep(outline, *letter);
}

static void feed_structure(struct json_outline *outline, char byte)
{
    outline->in_string = byte == '"';
    outline->string_at = outline->len;
    if ((byte == '}' || byte == ']') && outline->depth > 0)
        outline->depth--;
    keep(outline, byte);
    if (byte == '{' || byte == '[')
        outline->depth++;
}

void json_outline_feed(struct json_outline *outline, struct str chunk)
{
    for (size_t i = 0; i < chunk.len; i++)
        if (outline->in_string)
            feed_string(outline, chunk.data[i]);
        else
            feed_structure(outline, chunk.data[i]);
}

struct json *json_outline_parse(const struct json_outline *outline, struct arena *arena)
{
    return outline->len <= sizeof outline->text ? json_parse(arena, (struct str){outline->text, outline->len}, NULL)
                                                : NULL;
}
