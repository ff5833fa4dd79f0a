/* Logins that are saved on this machine: by our own `login` command, by tea (Gitea's command line) and by fj
 * (Forgejo's). */
#pragma once

#include "config/config.h"

struct saved_login {
    struct saved_login *next;
    struct connection *connection; /* in no list */
    struct str ssh_host;           /* may end in a port */
    const char *expiring_token;    /* what the file holds for a login that its program renews, or NULL */
};

enum login_source { LOGINS_OWN, LOGINS_TEA, LOGINS_FJ, LOGIN_SOURCE_COUNT };

/* Where each source keeps its logins, whether or not that exists yet. A path is NULL without a home. */
struct login_files {
    const char *paths[LOGIN_SOURCE_COUNT];
};

struct login_files login_files_find(struct config *config);
/* Differs once any of them has changed. */
uint64_t login_files_version(const struct login_files *files);

/* In the configuration's arena, in the order of the sources, and each source's default first. A server belongs to the
 * first source that has it. What is wrong with a file is logged, and is no error. */
struct saved_login *saved_logins_read(struct config *config, const struct login_files *files);
/* With no connection configured, adds one for each login. Otherwise gives the tokens that `login` saved to the
 * configured connections that name none. */
void saved_logins_apply(struct config *config);
/* Makes `token` the connection's login, and that the default; NULL removes the login. Returns why it failed, or NULL.
 */
const char *saved_logins_write(struct config *config, const struct connection *connection, const char *token);

/* For the reader of each source. */

/* NULL after a warning, when the URL is unusable. `name` may be empty. A token that expires names its `renewer`. */
struct saved_login *saved_login_new(struct config *config, const char *path, struct str name, const char *url,
                                    struct str token, enum token_program renewer);
struct saved_login *tea_read_logins(struct config *config, const char *path, struct str text);
struct saved_login *fj_read_logins(struct config *config, const char *path, const struct json *root);
