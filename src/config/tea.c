/* The logins in tea's config.yml. */
#include "base/log.h"
#include "base/yaml_tree.h"
#include "config/saved_logins.h"

static struct str text_of(const struct json *entry, const char *key)
{
    return str_trim(json_get_str(entry, key));
}

static struct saved_login *read_login(struct config *config, const char *path, const struct json *entry)
{
    struct arena *arena = &config->arena;
    /* A browser login expires. Up to version 0.12 its tokens are in this file, and later in a credential store. */
    bool expires = text_of(entry, "refresh_token").len > 0 || str_is(text_of(entry, "auth_method"), "oauth");
    struct saved_login *login =
        saved_login_new(config, arena_printf(arena, "%s:%zu", path, (size_t)entry->offset), text_of(entry, "name"),
                        json_get_str(entry, "url").data, text_of(entry, "token"), expires ? PROGRAM_TEA : PROGRAM_NONE);
    if (!login)
        return NULL;
    login->connection->login_name = login->connection->name;
    login->connection->tls.insecure = yaml_is_true(json_get(entry, "insecure"));
    login->ssh_host = text_of(entry, "ssh_host");
    return login;
}

struct saved_login *tea_read_logins(struct config *config, const char *path, struct str text)
{
    struct json_error error;
    const struct json *list = json_get(yaml_tree_parse(&config->arena, text, &error), "logins");
    if (error.cause)
        log_warn("%s:%zu: tea's logins are ignored: not valid YAML: %s", path, error.offset, error.cause);
    struct saved_login *first = NULL;
    json_each (entry, json_is(list, JSON_ARRAY) ? list : NULL) {
        struct saved_login *login = read_login(config, path, entry), **slot = &first;
        if (!login)
            continue;
        for (bool leads = yaml_is_true(json_get(entry, "default")); *slot && !leads;)
            slot = &(*slot)->next;
        login->next = *slot;
        *slot = login;
    }
    return first;
}
