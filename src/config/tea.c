/* The logins in tea's config.yml. */
#include "base/log.h"
#include "config/saved_logins.h"
#include "config/yaml_file.h"

static struct saved_login *read_login(struct config *config, const char *path, yaml_document_t *document,
                                      const yaml_node_t *entry)
{
    struct arena *arena = &config->arena;
    /* A browser login expires. Up to version 0.12 its tokens are in this file, and later in a credential store. */
    bool expires = yaml_text(yaml_member(document, entry, "refresh_token")).len > 0 ||
                   str_is(yaml_text(yaml_member(document, entry, "auth_method")), "oauth");
    struct saved_login *login =
        saved_login_new(config, arena_printf(arena, "%s:%zu", path, entry->start_mark.line + 1),
                        yaml_text(yaml_member(document, entry, "name")),
                        arena_cstr(arena, yaml_text(yaml_member(document, entry, "url"))),
                        yaml_text(yaml_member(document, entry, "token")), expires ? PROGRAM_TEA : PROGRAM_NONE);
    if (!login)
        return NULL;
    login->connection->login_name = login->connection->name;
    login->connection->tls.insecure = yaml_is_true(yaml_member(document, entry, "insecure"));
    login->ssh_host = arena_str(arena, yaml_text(yaml_member(document, entry, "ssh_host")));
    return login;
}

static struct saved_login *read_logins(struct config *config, const char *path, yaml_document_t *document)
{
    const yaml_node_t *list = yaml_member(document, yaml_document_get_root_node(document), "logins");
    if (!list || list->type != YAML_SEQUENCE_NODE)
        return NULL;
    struct saved_login *first = NULL;
    for (const yaml_node_item_t *item = list->data.sequence.items.start; item < list->data.sequence.items.top; item++) {
        const yaml_node_t *entry = yaml_document_get_node(document, *item);
        struct saved_login *login = read_login(config, path, document, entry), **slot = &first;
        if (!login)
            continue;
        for (bool leads = yaml_is_true(yaml_member(document, entry, "default")); *slot && !leads;)
            slot = &(*slot)->next;
        login->next = *slot;
        *slot = login;
    }
    return first;
}

struct saved_login *tea_read_logins(struct config *config, const char *path, struct str text)
{
    yaml_document_t document;
    const char *problem;
    size_t line;
    if (!yaml_load_text(text, &document, &problem, &line)) {
        log_warn("%s:%zu: tea's logins are ignored: not valid YAML: %s", path, line, problem);
        return NULL;
    }
    struct saved_login *logins = read_logins(config, path, &document);
    yaml_document_delete(&document);
    return logins;
}
