/* Reads the YAML files in which other programs keep their logins. */
#pragma once

#include <yaml.h>

#include "base/str.h"

/* The caller deletes the document. On failure `problem` says why, and `line` where. */
bool yaml_load_text(struct str text, yaml_document_t *document, const char **problem, size_t *line);

/* Each takes NULL, or a node of another type, as absent. */
yaml_node_t *yaml_member(yaml_document_t *document, const yaml_node_t *mapping, const char *key);
/* Trimmed; empty for null. */
struct str yaml_text(const yaml_node_t *node);
bool yaml_is_true(const yaml_node_t *node);
