/* Reads the objects of the configuration file by table, with errors that give the file, the line and the cause. */
#pragma once

#include "config/sources.h"

enum setting_type {
    SETTING_STRING, /* const char * */
    SETTING_PATH,   /* const char *, relative to the file */
    SETTING_FLAG,   /* bool */
    SETTING_COUNT,  /* int64_t, from 1 */
    SETTING_WORDS,  /* const char *const *, NULL-terminated */
    SETTING_OBJECT, /* const struct json * */
};

/* A table ends with an empty row. */
struct setting {
    const char *key;
    enum setting_type type;
    void *into;     /* left alone when the key is absent, null or "" */
    bool restricts; /* a near miss of the key counts as the key, since ignoring it would lift the restriction */
};

struct settings_file {
    struct config *config;
    struct str text;
};

/* An unknown key is a warning. */
bool settings_read(const struct settings_file *file, const struct json *object, const struct setting *table);
/* Returns false. */
bool settings_fail(const struct settings_file *file, const struct json *at, const char *format, ...) PRINTF_LIKE(3);
bool settings_check_unique(const struct settings_file *file, const struct json *object);
size_t settings_line(const struct settings_file *file, size_t offset);
