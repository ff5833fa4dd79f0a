/* Builds a tree from JSON events. */
#include <ctype.h>

#include "base/json_events.h"

struct builder {
    struct arena *arena;
    struct json_events events;
    struct json *root;
    struct json *open[JSON_MAX_DEPTH];
    size_t depth, values;
    struct str key;
};

static bool on_value(void *context, enum json_type type, struct str text)
{
    struct builder *builder = context;
    if (++builder->values > JSON_MAX_VALUES)
        return false;
    struct json *value = json_new(builder->arena, type);
    value->offset = (uint32_t)json_events_offset(&builder->events);
    value->text = type == JSON_STRING || type == JSON_NUMBER ? arena_str(builder->arena, text) : text;
    value->key = builder->key;
    builder->key = STR("");
    if (builder->depth > 0)
        json_append(builder->open[builder->depth - 1], value);
    else
        builder->root = value;
    if (type == JSON_ARRAY || type == JSON_OBJECT)
        builder->open[builder->depth++] = value;
    return true;
}

static bool on_key(void *context, struct str key)
{
    struct builder *builder = context;
    builder->key = arena_str(builder->arena, key);
    return true;
}

static bool on_close(void *context)
{
    struct builder *builder = context;
    builder->depth--;
    return true;
}

static bool is_surrogate_escape(struct str text, const char *second_digits)
{
    return text.len >= 6 && str_starts_nocase(text, "\\ud") && text.data[3] != '\0' &&
           strchr(second_digits, tolower((unsigned char)text.data[3]));
}

/* yajl turns a lone high surrogate into a valid but wrong character, and a lone low one into invalid UTF-8,
 * which can be detected. So make each of the first kind one of the second. */
static struct str expose_lone_surrogates(struct arena *arena, struct str text)
{
    char *copy = NULL;
    const char *backslash;
    for (size_t at = 0; at < text.len && (backslash = memchr(text.data + at, '\\', text.len - at)); at += 2) {
        at = (size_t)(backslash - text.data);
        if (!is_surrogate_escape(str_skip(text, at), "89ab") || is_surrogate_escape(str_skip(text, at + 6), "cdef"))
            continue;
        if (!copy)
            copy = memcpy(arena_alloc(arena, text.len), text.data, text.len);
        copy[at + 3] = 'c';
    }
    return copy ? (struct str){copy, text.len} : text;
}

static struct json *parse(struct arena *arena, struct str text, bool comments, struct json_error *error)
{
    static const struct json_handler handler = {on_value, on_key, on_close};
    struct builder builder = {.arena = arena, .key = STR("")};
    json_events_init(&builder.events, &handler, &builder, comments);
    bool fed = json_events_feed(&builder.events, expose_lone_surrogates(arena, text));
    size_t offset = fed ? text.len : json_events_offset(&builder.events);
    bool whole = fed && json_events_finish(&builder.events, STR(""));
    json_events_free(&builder.events);
    if (!whole && error) {
        const char *cause = builder.values > JSON_MAX_VALUES ? "more than 250,000 values" : builder.events.cause;
        *error = (struct json_error){arena_cstr(arena, str_of(cause)), offset};
    }
    return whole ? builder.root : NULL;
}

struct json *json_parse(struct arena *arena, struct str text, struct json_error *error)
{
    return parse(arena, text, false, error);
}

struct json *json_parse_commented(struct arena *arena, struct str text, struct json_error *error)
{
    return parse(arena, text, true, error);
}

struct json *json_from_lines(struct arena *arena, struct str lines)
{
    struct json *array = json_new(arena, JSON_ARRAY);
    while (lines.len > 0) {
        struct json *row = json_parse(arena, str_cut(&lines, '\n'), NULL);
        if (!row)
            return NULL;
        json_append(array, row);
    }
    return array;
}
