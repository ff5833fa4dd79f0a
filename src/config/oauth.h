/* The "oauth" object of the configuration: signing in through a forge. */
#pragma once

#include "config/settings.h"

struct oauth_config {
    const char *connection;
    const char *client_id, *client_secret; /* of the application at the forge */
    const char *client_secret_file, *key_file;
    const char *const *allow_users, *const *allow_orgs; /* both NULL: everyone with an account */
    const char *const *metadata_hosts;                  /* as in a Host header; NULL for none */
    bool registration;
    int64_t access_token_seconds;
};

/* Sets config->daemon->oauth, unless `object` is absent. */
bool oauth_read_settings(const struct settings_file *file, const struct json *object);
/* Completes it once the rest of the daemon's configuration is known. */
bool oauth_complete_settings(struct config *config);
