#include "config/settings.h"

#include "base/log.h"
#include "base/suggest.h"

size_t settings_line(const struct settings_file *file, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i + 1 < MIN(offset, file->text.len); i++)
        line += file->text.data[i] == '\n';
    return line;
}

bool settings_fail(const struct settings_file *file, const struct json *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vprintf(&file->config->arena, format, arguments);
    va_end(arguments);
    return config_fail(file->config, "%s:%zu: %s", file->config->path, settings_line(file, at->offset), cause);
}

bool settings_check_unique(const struct settings_file *file, const struct json *object)
{
    json_each (member, object)
        if (json_get(object, member->key.data) != member)
            return settings_fail(file, member, "%s appears twice", quoted(&file->config->arena, member->key));
    return true;
}

static bool is_line(const struct json *value)
{
    return json_is(value, JSON_STRING) && !str_has_control(str_trim(value->text));
}

static bool read_words(struct arena *arena, const struct json *value, const char *const **into)
{
    const char **words = ARENA_ARRAY(arena, const char *, value->count + 2);
    *into = words;
    if (is_line(value))
        words[0] = arena_cstr(arena, str_trim(value->text));
    json_each (item, value) {
        if (!is_line(item))
            return false;
        *words++ = arena_cstr(arena, str_trim(item->text));
    }
    return is_line(value) || value->type == JSON_ARRAY;
}

/* Returns what the value should have been, or NULL. */
static const char *read_value(struct config *config, const struct setting *setting, const struct json *value)
{
    switch (setting->type) {
    case SETTING_STRING:
    case SETTING_PATH: {
        const char *text = arena_cstr(&config->arena, str_trim(value->text));
        *(const char **)setting->into = setting->type == SETTING_PATH ? config_path(config, text, config->path) : text;
        return is_line(value) ? NULL : "a string on one line";
    }
    case SETTING_FLAG:
        *(bool *)setting->into = str_is_nocase(value->text, "true");
        return *(bool *)setting->into || str_is_nocase(value->text, "false") ? NULL : "true or false";
    case SETTING_COUNT: {
        int64_t *count = setting->into;
        return str_to_int(json_text(value), count) && *count >= 1 && *count <= INT32_MAX ? NULL
                                                                                         : "a whole number, 1 or more";
    }
    case SETTING_WORDS:
        return read_words(&config->arena, value, setting->into) ? NULL : "a list of strings";
    case SETTING_OBJECT:
        *(const struct json **)setting->into = value;
        return value->type == JSON_OBJECT ? NULL : "an object";
    }
    return NULL;
}

bool settings_read(const struct settings_file *file, const struct json *object, const struct setting *table)
{
    struct config *config = file->config;
    if (!settings_check_unique(file, object))
        return false;
    json_each (member, object) {
        struct suggestion suggestion = {.given = member->key};
        const struct setting *setting = table;
        for (; setting->key && !str_is(member->key, setting->key); setting++)
            suggest_offer(&suggestion, str_of(setting->key));
        if (!setting->key) {
            log_warn("%s:%zu: the unknown key %s is ignored.%s", config->path, settings_line(file, member->offset),
                     quoted(&config->arena, member->key), suggest_sentence(&config->arena, &suggestion));
        } else if (member->type != JSON_NULL && !(member->type == JSON_STRING && member->text.len == 0)) {
            const char *expected = read_value(config, setting, member);
            if (expected)
                return settings_fail(file, member, "\"%s\" must be %s", setting->key, expected);
        }
    }
    return true;
}
