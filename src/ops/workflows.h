/* The workflow files of a commit. Forgejo has no route that lists them. The flavour must have been learnt. */
#pragma once

#include "engine/listing.h"

enum { MAX_WORKFLOWS = 200 };
#define MAX_WORKFLOW_BYTES (256 * KIB)

extern const struct param param_workflow_ref;

struct workflow {
    const char *name; /* its path below the folder */
    const char *path;
    struct buf *text; /* NULL until it is read */
};

struct workflows {
    const char *sha;    /* NULL for the default branch */
    const char *folder; /* the one that the forge takes workflows from, or NULL */
    struct workflow *items;
    size_t count;
};

/* Operations. `ref` may be NULL, for the default branch. */
void call_list_workflows(struct call *call, const char *ref, struct workflows *workflows);
void call_read_workflows(struct call *call, const char *sha, struct workflow *items, size_t count);

bool is_workflow_name(struct str name);
/* As yaml_tree_parse. */
const struct json *workflow_parse(struct arena *arena, const struct workflow *workflow, const char **error);
/* The events that start it. */
const char *const *workflow_events(struct arena *arena, const struct json *document);
/* The mapping of the inputs that a dispatch takes, or NULL. */
const struct json *workflow_inputs(const struct json *document);
const char *const *workflow_input_options(struct arena *arena, const struct json *input);
/* It is marked so, and has no default. */
bool workflow_input_is_required(const struct json *input);
