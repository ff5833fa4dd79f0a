#include "base/json.h"

#include <inttypes.h>

#include "base/json_write.h"

struct json *json_get(const struct json *object, const char *key)
{
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    struct str wanted = str_of(key);
    json_each (member, object)
        if (str_equal(member->key, wanted))
            return member;
    return NULL;
}

struct str json_text(const struct json *value)
{
    return json_is(value, JSON_STRING) || json_is(value, JSON_NUMBER) ? value->text : STR("");
}

int64_t json_int(const struct json *value)
{
    int64_t number = 0;
    return json_is(value, JSON_NUMBER) && str_to_int(value->text, &number) ? number : 0;
}

struct str json_get_str(const struct json *object, const char *key)
{
    return json_text(json_get(object, key));
}

const char *json_get_cstr(const struct json *object, const char *key)
{
    const struct json *value = json_get(object, key);
    return json_is(value, JSON_STRING) || json_is(value, JSON_NUMBER) ? value->text.data : NULL;
}

int64_t json_get_int(const struct json *object, const char *key)
{
    return json_int(json_get(object, key));
}

bool json_get_bool(const struct json *object, const char *key)
{
    const struct json *value = json_get(object, key);
    return json_is(value, JSON_BOOL) && str_is(value->text, "true");
}

const char *const *json_words(struct arena *arena, const struct json *array)
{
    const char **words = ARENA_ARRAY(arena, const char *, json_count(array) + 1), **next = words;
    json_each (item, array)
        *next++ = json_text(item).data;
    return words;
}

struct json *json_new(struct arena *arena, enum json_type type)
{
    struct json *value = ARENA_NEW(arena, struct json);
    value->type = type;
    value->text = type == JSON_NULL ? STR("null") : STR("");
    return value;
}

struct json *json_new_str(struct arena *arena, struct str text)
{
    struct json *value = json_new(arena, JSON_STRING);
    value->text = arena_str(arena, text);
    return value;
}

struct json *json_new_int(struct arena *arena, int64_t value)
{
    struct json *number = json_new(arena, JSON_NUMBER);
    number->text = str_of(arena_printf(arena, "%" PRId64, value));
    return number;
}

struct json *json_new_bool(struct arena *arena, bool value)
{
    struct json *truth = json_new(arena, JSON_BOOL);
    truth->text = value ? STR("true") : STR("false");
    return truth;
}

struct json *json_copy(struct arena *arena, const struct json *value)
{
    if (!value)
        return NULL;
    struct json *copy = json_new(arena, value->type);
    copy->key = arena_str(arena, value->key);
    copy->text = arena_str(arena, value->text);
    json_each (child, value)
        json_append(copy, json_copy(arena, child));
    return copy;
}

void json_append(struct json *array, struct json *item)
{
    item->next = NULL;
    *(array->last ? &array->last->next : &array->first) = item;
    array->last = item;
    array->count++;
}

void json_remove(struct json *object, const char *key)
{
    struct json *before = NULL;
    json_each (member, object) {
        if (str_is(member->key, key)) {
            *(before ? &before->next : &object->first) = member->next;
            if (object->last == member)
                object->last = before;
            object->count--;
            return;
        }
        before = member;
    }
}

void json_set(struct json *object, const char *key, struct json *value)
{
    json_remove(object, key);
    value->key = str_of(key);
    json_append(object, value);
}

void json_add_members(struct buf *out, const struct json *object)
{
    json_each (member, object) {
        json_key_escaped(out, member->key);
        json_add(out, member);
    }
}

void json_add(struct buf *out, const struct json *value)
{
    if (value->type == JSON_STRING) {
        json_add_str(out, value->text);
    } else if (value->type == JSON_OBJECT) {
        json_open(out, '{');
        json_add_members(out, value);
        json_close(out, '}');
    } else if (value->type == JSON_ARRAY) {
        json_open(out, '[');
        json_each (item, value)
            json_add(out, item);
        json_close(out, ']');
    } else {
        json_add_raw(out, value->text);
    }
}

void json_put(struct buf *out, const char *key, const struct json *value)
{
    if (!value)
        return;
    json_key(out, key);
    json_add(out, value);
}

struct str json_to_lines(struct arena *arena, const struct json *array)
{
    struct buf *lines = arena_buf(arena);
    json_each (item, array) {
        json_add(lines, item);
        buf_add_char(lines, '\n');
    }
    return buf_str(lines);
}
