/* JSON trees in an arena, for small documents: messages, configuration, and what a view kept of a reply. */
#pragma once

#include "base/arena.h"

#define JSON_MAX_DEPTH 64
#define JSON_MAX_VALUES 250000

enum json_type { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

struct json {
    enum json_type type;
    uint32_t offset;   /* where the value's first token ends in the parsed text */
    struct str key;    /* in an object; ends in a NUL */
    struct str text;   /* a string's content or another scalar's literal; ends in a NUL */
    struct json *next; /* sibling */
    struct json *first, *last;
    size_t count;
};

struct json_error {
    const char *cause;
    size_t offset;
};

/* NULL on failure; `error` may be NULL. Strings are not checked for UTF-8, and a lone surrogate yields invalid UTF-8.
 */
struct json *json_parse(struct arena *arena, struct str text, struct json_error *error);
/* Also allows comments. */
struct json *json_parse_commented(struct arena *arena, struct str text, struct json_error *error);

/* Every reader takes NULL, or a value of another type, as absent. */
#define json_each(item, container) for (struct json * (item) = json_first(container); (item); (item) = (item)->next)

static inline struct json *json_first(const struct json *container)
{
    return container ? container->first : NULL;
}

static inline bool json_is(const struct json *value, enum json_type type)
{
    return value && value->type == type;
}

static inline size_t json_count(const struct json *container)
{
    return container ? container->count : 0;
}

struct json *json_get(const struct json *object, const char *key);
/* A string's content or a number's literal; empty when absent. */
struct str json_text(const struct json *value);
/* 0 when absent. */
int64_t json_int(const struct json *value);

struct str json_get_str(const struct json *object, const char *key);
/* NULL when absent. */
const char *json_get_cstr(const struct json *object, const char *key);
int64_t json_get_int(const struct json *object, const char *key);
bool json_get_bool(const struct json *object, const char *key);

/* The text of each item of an array, as a NULL-terminated list. */
const char *const *json_words(struct arena *arena, const struct json *array);

/* Builders. Text is copied; keys are borrowed. */
struct json *json_new(struct arena *arena, enum json_type type);
struct json *json_new_str(struct arena *arena, struct str text);
struct json *json_new_int(struct arena *arena, int64_t value);
struct json *json_new_bool(struct arena *arena, bool value);
/* Deep, keys included. A value belongs to one container, so copy it before adding it to another. */
struct json *json_copy(struct arena *arena, const struct json *value);
void json_append(struct json *array, struct json *item);
/* Replaces a member of that name. */
void json_set(struct json *object, const char *key, struct json *value);
void json_remove(struct json *object, const char *key);

void json_add(struct buf *out, const struct json *value);
/* Writes nothing for NULL. */
void json_put(struct buf *out, const char *key, const struct json *value);
/* Writes an object's members, without its braces. */
void json_add_members(struct buf *out, const struct json *object);

/* Lines of JSON as an array; NULL when one does not parse. */
struct json *json_from_lines(struct arena *arena, struct str lines);
/* The reverse. */
struct str json_to_lines(struct arena *arena, const struct json *array);
