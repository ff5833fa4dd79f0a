#include "engine/arguments.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "base/timestamp.h"
#include "base/utf8.h"

enum { USUAL_MAX_ITEMS = 100, USUAL_MAX_NAME = 1024 };
/* Past this a double, and so many a client, no longer holds every integer. */
#define MAX_EXACT_INTEGER ((int64_t)1 << 53)

/* Readers return NULL both for an absent value and, with `error` set, for a bad one. */
struct reader {
    struct arena *arena;
    const struct tool *tool;
    const char *error;
};

static struct json *read_members(struct reader *reader, const struct signature *signature, const struct json *given,
                                 const char *prefix);

static struct json *refuse(struct reader *reader, const char *format, ...) PRINTF_LIKE(2);

static struct json *refuse(struct reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!reader->error)
        reader->error = arena_vprintf(reader->arena, format, arguments);
    va_end(arguments);
    return NULL;
}

static struct json *mismatch(struct reader *reader, const char *name, const struct json *given, const char *expected)
{
    const char *got = given->type == JSON_ARRAY    ? "a list"
                      : given->type == JSON_OBJECT ? "an object"
                      : given->type == JSON_STRING ? quoted(reader->arena, given->text)
                                                   : arena_cstr(reader->arena, str_head(given->text, 40));
    return refuse(reader, "The argument \"%s\" must be %s, not %s.", name, expected, got);
}

static struct json *read_integer(struct reader *reader, const struct param *param, const char *name,
                                 const struct json *given)
{
    struct str text = str_trim(json_text(given));
    if (param->numbered && !str_take_prefix(&text, "#"))
        str_take_prefix(&text, "!");
    const char *digits = arena_cstr(reader->arena, str_head(text, 40));
    char *end;
    double number = strtod(digits, &end);
    if (text.len == 0 || end != digits + text.len || strspn(digits, "0123456789+-.eE") != text.len ||
        number != floor(number))
        return mismatch(reader, name, given, "a whole number");
    if (number == 0 && !param->from_zero)
        return NULL;
    int64_t most = param->max ? param->max : MAX_EXACT_INTEGER - 1;
    if (number < 0 || number > (double)most)
        return mismatch(reader, name, given,
                        arena_printf(reader->arena, "from %d to %" PRId64, !param->from_zero, most));
    return json_new_int(reader->arena, (int64_t)number);
}

static struct json *read_boolean(struct reader *reader, const char *name, const struct json *given)
{
    struct str text = str_trim(given->text);
    bool truth = str_is_nocase(text, "true") || str_is(text, "1");
    if (!truth && !str_is_nocase(text, "false") && !str_is(text, "0"))
        return mismatch(reader, name, given, "true or false");
    return json_new_bool(reader->arena, truth);
}

static struct json *read_time(struct reader *reader, const char *name, const struct json *given)
{
    int64_t seconds;
    if (!timestamp_parse(str_trim(json_text(given)), &seconds))
        return mismatch(reader, name, given, "a date or time such as 2026-01-31 or 2026-01-31T12:00:00Z");
    return json_new_str(reader->arena, str_of(timestamp_format(reader->arena, seconds)));
}

static struct json *read_date(struct reader *reader, const char *name, const struct json *given)
{
    struct str text = str_trim(json_text(given)), day = str_head(text, strlen("2026-01-31"));
    int64_t seconds;
    if (!timestamp_parse(text, &seconds) || !timestamp_parse(day, &seconds))
        return mismatch(reader, name, given, "a date such as 2026-01-31");
    return json_new_str(reader->arena, day);
}

static struct json *read_choice(struct reader *reader, const char *const *choices, const char *name, struct str text)
{
    int index = words_find_nocase(choices, text);
    if (index >= 0)
        return json_new_str(reader->arena, str_of(choices[index]));
    struct suggestion suggestion = {.given = text};
    suggest_offer_words(&suggestion, choices);
    return refuse(reader, "The argument \"%s\" cannot be %s.%s Choose from: %s.", name, quoted(reader->arena, text),
                  suggest_sentence(reader->arena, &suggestion), words_joined(reader->arena, choices));
}

static struct json *read_string(struct reader *reader, const struct param *param, const char *name,
                                const struct json *given)
{
    if (given->type != JSON_STRING && given->type != JSON_NUMBER)
        return mismatch(reader, name, given, "a string");
    bool verbatim = param->type == PARAM_TEXT;
    struct str text = verbatim || param->exact ? given->text : str_trim(given->text);
    size_t most = param->max ? (size_t)param->max : verbatim ? SIZE_MAX : USUAL_MAX_NAME;
    if (text.len > most)
        return refuse(reader, "The argument \"%s\" has %zu bytes, and may have %zu at most.", name, text.len, most);
    if (!utf8_valid(text))
        return refuse(reader,
                      "The argument \"%s\" is not valid Unicode: it has a lone surrogate or bytes that are not UTF-8.",
                      name);
    if (verbatim ? !param->may_be_empty && memchr(text.data, '\0', text.len) : str_has_control(text))
        return mismatch(reader, name, given,
                        verbatim ? "text without NUL characters" : "on one line, without control characters");
    const char *const *choices = param_choices(reader->arena, reader->tool, param);
    if (choices)
        return read_choice(reader, choices, name, text);
    const char *expected = param->check ? param->check(reader->arena, &text) : NULL;
    if (expected)
        return mismatch(reader, name, given, expected);
    /* A file's content can be megabytes long, and the given arguments outlive the call. */
    bool is_unchanged = text.data == given->text.data && text.len == given->text.len;
    struct json *value = json_new(reader->arena, JSON_STRING);
    value->text = is_unchanged ? text : arena_str(reader->arena, text);
    return value;
}

/* Containers often arrive as strings that hold their JSON. */
static const struct json *unwrap(struct reader *reader, const struct json *given)
{
    struct str text = given->type == JSON_STRING ? str_trim(given->text) : STR("");
    const struct json *inner =
        str_starts(text, "[") || str_starts(text, "{") ? json_parse(reader->arena, text, NULL) : NULL;
    return inner ? inner : given;
}

static struct json *read_object(struct reader *reader, const struct param *param, const char *name,
                                const struct json *given)
{
    given = unwrap(reader, given);
    if (given->type != JSON_OBJECT)
        return mismatch(reader, name, given, "an object");
    if (!param->required && !param->optional)
        return given->count > 0 ? json_copy(reader->arena, given) : NULL;
    struct signature signature;
    object_signature(param, &signature);
    return read_members(reader, &signature, given, arena_printf(reader->arena, "%s.", name));
}

static bool is_placeholder(const struct param *param, const struct json *given)
{
    if (given->type == JSON_STRING && !param->may_be_empty)
        return (param->type == PARAM_TEXT ? given->text : str_trim(given->text)).len == 0;
    return given->type == JSON_NULL || (given->type == JSON_ARRAY && given->count == 0);
}

static struct json *read_one(struct reader *reader, const struct param *param, const char *name,
                             const struct json *given)
{
    if (is_placeholder(param, given))
        return NULL;
    switch (param->type) {
    case PARAM_INTEGER:
        return read_integer(reader, param, name, given);
    case PARAM_BOOLEAN:
        return read_boolean(reader, name, given);
    case PARAM_TIME:
        return read_time(reader, name, given);
    case PARAM_DATE:
        return read_date(reader, name, given);
    case PARAM_OBJECT:
    case PARAM_JSON:
        return read_object(reader, param, name, given);
    default:
        /* Something given by name or id has a zero id as its placeholder. */
        if (param->numbered && given->type == JSON_NUMBER && str_is(given->text, "0"))
            return NULL;
        return read_string(reader, param, name, given);
    }
}

static struct json *read_list(struct reader *reader, const struct param *param, const struct json *given,
                              const char *name)
{
    const struct json *inner = unwrap(reader, given);
    bool several = inner->type == JSON_ARRAY;
    size_t most = param->max_items ? param->max_items : USUAL_MAX_ITEMS, index = 0;
    if (several && inner->count > most)
        return refuse(reader, "The argument \"%s\" has %zu items, and may have %zu at most.", name, inner->count, most);
    struct json *list = json_new(reader->arena, JSON_ARRAY);
    for (const struct json *item = several ? inner->first : given; item; item = several ? item->next : NULL) {
        struct json *value =
            read_one(reader, param, several ? arena_printf(reader->arena, "%s[%zu]", name, index++) : name, item);
        if (value)
            json_append(list, value);
    }
    return list->count > 0 ? list : NULL;
}

/* What a name from another forge's API is called here, if the tool has that argument. Else the name itself. */
static struct str name_meant(const struct signature *signature, struct str given)
{
    static const char *const synonyms[][2] = {
        {"number", "index"}, {"issue_number", "index"}, {"pull_number", "index"},     {"pr_number", "index"},
        {"iid", "index"},    {"line", "new_position"},  {"new_line", "new_position"}, {"old_line", "old_position"},
    };
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (str_is(given, synonyms[i][0]) && signature_find(signature, str_of(synonyms[i][1])))
            return str_of(synonyms[i][1]);
    return given;
}

static struct json *refuse_unknown(struct reader *reader, const struct signature *signature, const struct json *member,
                                   const char *prefix)
{
    struct suggestion suggestion = {.given = name_meant(signature, member->key)};
    struct buf *names = arena_buf(reader->arena);
    param_each (param, signature->params) {
        suggest_offer(&suggestion, str_of(param->name));
        buf_join(names, ", ", str_of(param->name));
    }
    struct str name = str_of(arena_printf(reader->arena, "%s%s", prefix, member->key.data));
    return refuse(reader, "%s has no argument %s.%s It takes: %s.", reader->tool->name, quoted(reader->arena, name),
                  suggest_sentence(reader->arena, &suggestion), buf_cstr(names));
}

static struct json *read_members(struct reader *reader, const struct signature *signature, const struct json *given,
                                 const char *prefix)
{
    struct json *values = json_new(reader->arena, JSON_OBJECT);
    json_each (member, given) {
        const struct param *param = signature_find(signature, member->key);
        if (!param)
            return refuse_unknown(reader, signature, member, prefix);
        const char *name = *prefix ? arena_printf(reader->arena, "%s%s", prefix, param->name) : param->name;
        if (json_get(given, param->name) != member)
            return refuse(reader, "The argument \"%s\" is given twice.", name);
        struct json *value =
            param->list ? read_list(reader, param, member, name) : read_one(reader, param, name, member);
        if (reader->error)
            return NULL;
        if (value)
            json_set(values, param->name, value);
    }
    for (size_t i = 0; signature->params[i]; i++) {
        const struct param *param = signature->params[i];
        if (signature->required >> i & 1 && !json_get(values, param->name))
            return refuse(reader, "%s needs the argument \"%s%s\"%s.", reader->tool->name, prefix, param->name,
                          json_get(given, param->name) ? ", which cannot be empty or 0" : "");
    }
    return values;
}

struct json *arguments_read(struct arena *arena, const struct tool *tool, const struct json *given,
                            struct json *defaults, const char **error)
{
    struct reader reader = {arena, tool};
    struct signature signature;
    tool_signature(tool, &signature);
    given = !given || given->type == JSON_NULL ? NULL : unwrap(&reader, given);
    struct json *values = given && given->type != JSON_OBJECT ? refuse(&reader, "The arguments must be a JSON object.")
                                                              : read_members(&reader, &signature, given, "");
    json_each (cleared, json_get(values, param_clear.name))
        if (json_get(values, cleared->text.data))
            refuse(&reader, "The argument \"%s\" is both given and listed in \"clear\"; keep one.", cleared->text.data);
    param_each (param, signature.params)
        if (param->fallback)
            json_set(defaults, param->name, must(json_parse(arena, str_of(param->fallback), NULL)));
    *error = reader.error;
    return reader.error ? NULL : values;
}
