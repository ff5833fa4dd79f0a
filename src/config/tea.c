#include "config/tea.h"

#include <errno.h>
#include <unistd.h>
#include <yaml.h>

#include "base/log.h"
#include "base/suggest.h"
#include "config/sources.h"

#define MAX_TEA_BYTES (256 * KIB)

const char *tea_path(struct config *config)
{
    const char *usual = config_xdg_path(config, "XDG_CONFIG_HOME", ".config", "tea/config.yml");
    const char *places[] = {usual, config_path(config, "~/Library/Application Support/tea/config.yml", NULL),
                            config_path(config, "~/.tea/tea.yml", NULL)};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i] && places[i][0] == '/' && access(places[i], F_OK) == 0)
            return places[i];
    return usual;
}

/* Empty for null, and for what is no scalar. */
static struct str scalar(const yaml_node_t *node)
{
    if (!node || node->type != YAML_SCALAR_NODE)
        return STR("");
    struct str text = {(const char *)node->data.scalar.value, node->data.scalar.length};
    bool is_null =
        node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && (str_is(text, "~") || str_is_nocase(text, "null"));
    return is_null ? STR("") : str_trim(text);
}

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *mapping, const char *key)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start; pair < mapping->data.mapping.pairs.top;
         pair++)
        if (str_is(scalar(yaml_document_get_node(document, pair->key)), key))
            return yaml_document_get_node(document, pair->value);
    return NULL;
}

static bool is_true(const yaml_node_t *node)
{
    struct str text = scalar(node);
    return str_is_nocase(text, "true") || str_is_nocase(text, "yes") || str_is_nocase(text, "on");
}

static struct tea_login *read_login(struct config *config, const char *path, yaml_document_t *document,
                                    const yaml_node_t *entry)
{
    struct arena *arena = &config->arena;
    struct str name = scalar(member(document, entry, "name")), token = scalar(member(document, entry, "token"));
    const char *problem = NULL, *url = arena_cstr(arena, scalar(member(document, entry, "url")));
    struct connection *connection = connection_new(arena, arena_cstr(arena, name), url, &problem);
    if (!connection) {
        log_warn("%s:%zu: tea's login %s is ignored: its url %s", path, entry->start_mark.line + 1, quoted(arena, name),
                 problem);
        return NULL;
    }
    if (name.len == 0 || str_has_control(name))
        connection->name = connection->base.authority;
    if (token.len > 0)
        connection->token =
            config_secret(config, &(struct secret_source){arena_cstr(arena, token)}, "token", &connection->problem);
    else
        log_warn("%s: tea's login \"%s\" holds no token, so it reads only public data", path, connection->name);
    connection->tls.insecure = is_true(member(document, entry, "insecure"));
    struct tea_login *login = ARENA_NEW(arena, struct tea_login);
    login->connection = connection;
    login->ssh_host = arena_str(arena, scalar(member(document, entry, "ssh_host")));
    return login;
}

static struct tea_login *read_logins(struct config *config, const char *path, yaml_document_t *document)
{
    const yaml_node_t *list = member(document, yaml_document_get_root_node(document), "logins");
    if (!list || list->type != YAML_SEQUENCE_NODE)
        return NULL;
    struct tea_login *first = NULL;
    for (const yaml_node_item_t *item = list->data.sequence.items.start; item < list->data.sequence.items.top; item++) {
        const yaml_node_t *entry = yaml_document_get_node(document, *item);
        struct tea_login *login = read_login(config, path, document, entry), **slot = &first;
        if (!login)
            continue;
        for (bool leads = is_true(member(document, entry, "default")); *slot && !leads;)
            slot = &(*slot)->next;
        login->next = *slot;
        *slot = login;
    }
    return first;
}

struct tea_login *tea_logins(struct config *config, const char *path)
{
    struct buf *text = arena_buf(&config->arena);
    int error = path ? buf_read_file(text, path, MAX_TEA_BYTES) : ENOENT;
    if (error && error != ENOENT && error != ENOTDIR)
        log_warn("%s: tea's logins are ignored: %s", path, strerror(error));
    yaml_parser_t parser;
    if (error || !yaml_parser_initialize(&parser))
        return NULL;
    yaml_parser_set_input_string(&parser, (const unsigned char *)buf_str(text).data, text->len);
    yaml_document_t document;
    struct tea_login *logins = NULL;
    if (yaml_parser_load(&parser, &document)) {
        logins = read_logins(config, path, &document);
        yaml_document_delete(&document);
    } else {
        log_warn("%s:%zu: tea's logins are ignored: not valid YAML: %s", path, parser.problem_mark.line + 1,
                 parser.problem ? parser.problem : "out of memory");
    }
    yaml_parser_delete(&parser);
    buf_free(text);
    return logins;
}
