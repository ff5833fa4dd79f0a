/* What the readers of each source of configuration share. */
#pragma once

#include "config/config.h"
#include "platform/platform.h"

/* Keeps the first error, and returns false. */
bool config_fail(struct config *config, const char *format, ...) PRINTF_LIKE(2);

/* Trimmed; NULL when unset or empty. */
const char *config_variable(struct config *config, const char *name);
/* Each leaves `value` alone when the variable is unset. */
bool config_variable_flag(struct config *config, const char *name, bool *value);
bool config_variable_int(struct config *config, const char *name, int64_t least, int64_t most, int64_t *value);
/* "~/rest"; NULL without a home. */
const char *config_home_path(struct config *config, const char *rest);
/* `rest` in this system's folder for a user's files of that kind; NULL without a home. */
const char *config_user_path(struct config *config, enum user_folder folder, const char *rest);
/* "$VARIABLE/rest", or "~/fallback/rest" when the variable is unset or relative; NULL without a home. */
const char *config_xdg_path(struct config *config, const char *variable, const char *fallback, const char *rest);
/* Expands "~/", and takes a relative path from the folder of the file `beside`, unless that is NULL. */
const char *config_path(struct config *config, const char *path, const char *beside);
/* The first of the paths that is absolute and exists. Any of them may be NULL. */
const char *config_first_file(const char *const *paths, size_t count, const char *otherwise);

/* A secret given in one of three ways. */
struct secret_source {
    const char *value, *file, *variable;
};

/* NULL when there is no source, or, with `problem` set, when it yields nothing usable. `what` is for that message. */
const char *config_secret(struct config *config, const struct secret_source *source, const char *what,
                          const char **problem);

/* Makes a connection with the defaults, in no list yet. NULL, with `problem` set, when the URL is unusable. */
struct connection *connection_new(struct arena *arena, const char *name, const char *base_url, const char **problem);
bool connection_same_server(const struct connection *a, const struct connection *b);
/* Replaces a connection of the same name. */
void config_add_connection(struct config *config, struct connection *connection);

bool config_read_file(struct config *config);
