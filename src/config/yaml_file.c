#include "config/yaml_file.h"

bool yaml_load_text(struct str text, yaml_document_t *document, const char **problem, size_t *line)
{
    yaml_parser_t parser;
    bool loaded = yaml_parser_initialize(&parser);
    if (loaded) {
        yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.len);
        loaded = yaml_parser_load(&parser, document);
    }
    *problem = parser.problem ? parser.problem : "out of memory";
    *line = parser.problem_mark.line + 1;
    yaml_parser_delete(&parser);
    return loaded;
}

struct str yaml_text(const yaml_node_t *node)
{
    if (!node || node->type != YAML_SCALAR_NODE)
        return STR("");
    struct str text = {(const char *)node->data.scalar.value, node->data.scalar.length};
    bool is_null =
        node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && (str_is(text, "~") || str_is_nocase(text, "null"));
    return is_null ? STR("") : str_trim(text);
}

yaml_node_t *yaml_member(yaml_document_t *document, const yaml_node_t *mapping, const char *key)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start; pair < mapping->data.mapping.pairs.top;
         pair++)
        if (str_is(yaml_text(yaml_document_get_node(document, pair->key)), key))
            return yaml_document_get_node(document, pair->value);
    return NULL;
}

bool yaml_is_true(const yaml_node_t *node)
{
    struct str text = yaml_text(node);
    return str_is_nocase(text, "true") || str_is_nocase(text, "yes") || str_is_nocase(text, "on");
}
