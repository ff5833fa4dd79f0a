#include "base/yaml_tree.h"

#include <yaml.h>

/* libyaml's own loader takes quadratic time on deep nesting and on many anchors, so its events are read here. */
enum { MAX_ANCHORS = 200 };

struct reader {
    struct arena *arena;
    yaml_parser_t parser;
    struct {
        const char *name;
        const struct json *value;
    } anchors[MAX_ANCHORS];
    size_t anchor_count;
    struct json_error error;
};

static struct json *fail(struct reader *reader, const char *cause)
{
    const yaml_parser_t *parser = &reader->parser;
    if (!reader->error.cause)
        reader->error = (struct json_error){cause, (parser->problem ? parser->problem_mark : parser->mark).line + 1};
    return NULL;
}

static struct json *follow_alias(struct reader *reader, const char *name)
{
    for (size_t i = reader->anchor_count; i-- > 0;) {
        const struct json *value = reader->anchors[i].value;
        if (strcmp(reader->anchors[i].name, name) == 0)
            return ARENA_MAKE(reader->arena, struct json, value->type, .text = value->text, .first = value->first,
                              .last = value->last, .count = value->count);
    }
    return fail(reader, "an alias has no anchor");
}

static struct json *read_node(struct reader *reader, int depth);

static struct json *read_collection(struct reader *reader, enum json_type type, int depth)
{
    if (depth == JSON_MAX_DEPTH)
        return fail(reader, "it is nested too deeply");
    struct json *collection = json_new(reader->arena, type);
    for (struct json *item; (item = read_node(reader, depth + 1));) {
        struct json *value = type == JSON_OBJECT ? read_node(reader, depth + 1) : item;
        if (!value)
            break;
        value->key = item->text;
        json_append(collection, value);
    }
    return reader->error.cause ? NULL : collection;
}

/* NULL at the end of a collection or of the text, and after a failure. */
static struct json *read_node(struct reader *reader, int depth)
{
    yaml_event_t event;
    if (!yaml_parser_parse(&reader->parser, &event))
        return fail(reader, reader->parser.problem ? reader->parser.problem : "out of memory");
    struct json *node = NULL;
    const yaml_char_t *anchor = NULL;
    if (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT) {
        node = read_node(reader, depth);
    } else if (event.type == YAML_ALIAS_EVENT) {
        node = follow_alias(reader, (const char *)event.data.alias.anchor);
    } else if (event.type == YAML_SCALAR_EVENT) {
        node =
            json_new_str(reader->arena, (struct str){(const char *)event.data.scalar.value, event.data.scalar.length});
        if (event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
            words_find_nocase(WORDS("~", "null"), node->text) >= 0)
            node->type = JSON_NULL;
        anchor = event.data.scalar.anchor;
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
        node = read_collection(reader, JSON_ARRAY, depth);
        anchor = event.data.sequence_start.anchor;
    } else if (event.type == YAML_MAPPING_START_EVENT) {
        node = read_collection(reader, JSON_OBJECT, depth);
        anchor = event.data.mapping_start.anchor;
    }
    if (node)
        node->offset = (uint32_t)event.start_mark.line + 1;
    if (node && anchor && reader->anchor_count == MAX_ANCHORS) {
        node = fail(reader, "it has too many anchors");
    } else if (node && anchor) {
        reader->anchors[reader->anchor_count].name = arena_cstr(reader->arena, str_of((const char *)anchor));
        reader->anchors[reader->anchor_count++].value = node;
    }
    yaml_event_delete(&event);
    return node;
}

const struct json *yaml_tree_parse(struct arena *arena, struct str text, struct json_error *error)
{
    struct reader reader = {arena};
    const struct json *root = NULL;
    if (yaml_parser_initialize(&reader.parser)) {
        yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.data, text.len);
        root = read_node(&reader, 0);
        yaml_parser_delete(&reader.parser);
    }
    *error = reader.error;
    return root;
}

bool yaml_is_true(const struct json *value)
{
    return words_find_nocase(WORDS("true", "yes", "on"), str_trim(json_text(value))) >= 0;
}
