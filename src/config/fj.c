/* The logins in fj's keys.json. */
#include "config/saved_logins.h"

struct saved_login *fj_read_logins(struct config *config, const char *path, const struct json *root)
{
    struct saved_login *first = NULL, **end = &first;
    json_each (entry, json_get(root, "hosts")) {
        /* A key is a host with its port and sub-path. fj does not record the scheme, so the safe one is taken. */
        struct saved_login *login = saved_login_new(
            config, path, entry->key, arena_printf(&config->arena, "https://%s", entry->key.data),
            json_get_str(entry, "token"), str_is(json_get_str(entry, "type"), "OAuth") ? PROGRAM_FJ : PROGRAM_NONE);
        if (!login)
            continue;
        login->connection->login_name = login->connection->name;
        json_each (alias, json_get(root, "aliases"))
            if (str_equal(json_text(alias), entry->key))
                login->ssh_host = alias->key;
        *end = login;
        end = &login->next;
    }
    return first;
}
