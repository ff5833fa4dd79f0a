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

static const struct setting *find_setting(const struct setting *table, struct str key)
{
    while (table->key && !str_is(key, table->key))
        table++;
    return table->key ? table : NULL;
}

/* Warns of an unknown key, and returns the restriction that it stands for, if any. */
static const struct setting *read_unknown(const struct settings_file *file, const struct json *object,
                                          const struct json *member, const struct setting *table)
{
    struct config *config = file->config;
    struct suggestion suggestion = {.given = member->key};
    for (const struct setting *setting = table; setting->key; setting++)
        suggest_offer(&suggestion, str_of(setting->key));
    const struct setting *nearest = find_setting(table, suggestion.nearest[0]);
    bool taken = nearest && nearest->restricts && !json_get(object, nearest->key);
    log_warn("%s:%zu: the unknown key %s is %s.%s", config->path, settings_line(file, member->offset),
             quoted(&config->arena, member->key), taken ? "taken as a restriction, to be safe" : "ignored",
             suggest_sentence(&config->arena, &suggestion));
    return taken ? nearest : NULL;
}

/* Where a restriction belongs, or NULL for another key. Anywhere else it would be ignored, and so lifted. */
static const char *place_of_restriction(struct str key)
{
    if (words_find(WORDS("readOnly", "repositories", "lockdown"), key) >= 0)
        return "at the top of the file, or in a connection";
    if (words_find(WORDS("allowUsers", "allowOrgs"), key) >= 0)
        return "in \"oauth\"";
    return str_is(key, "forgeReadOnly") ? "at the top of the file" : NULL;
}

bool settings_read(const struct settings_file *file, const struct json *object, const struct setting *table)
{
    if (!settings_check_unique(file, object))
        return false;
    json_each (member, object) {
        const struct setting *setting = find_setting(table, member->key);
        const char *place = setting ? NULL : place_of_restriction(member->key);
        if (place)
            return settings_fail(file, member, "\"%s\" restricts nothing here; put it %s", member->key.data, place);
        if (!setting)
            setting = read_unknown(file, object, member, table);
        bool is_placeholder = member->type == JSON_NULL || (member->type == JSON_STRING && member->text.len == 0);
        const char *expected = setting && !is_placeholder ? read_value(file->config, setting, member) : NULL;
        if (expected)
            return settings_fail(file, member, "\"%s\" must be %s", setting->key, expected);
    }
    return true;
}
