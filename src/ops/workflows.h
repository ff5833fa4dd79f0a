/* The workflow files of a commit. Forgejo has no route that lists them. The flavour must have been learnt. */
#pragma once

#include "engine/listing.h"

enum { MAX_WORKFLOWS = 200 };
#define MAX_WORKFLOW_BYTES (256 * KIB)

struct workflow {
    const char *name; /* its path below the folder */
    const char *path;
    struct buf *text; /* NULL until it is read */
};

struct workflows {
    const char *folder; /* the one that the forge takes workflows from, or NULL */
    struct workflow *items;
    size_t count;
};

/* Operations. `ref` and `sha` may be NULL, for the default branch. */
void call_list_workflows(struct call *call, const char *ref, struct workflows *workflows);
void call_read_workflows(struct call *call, const char *sha, struct workflow *items, size_t count);

bool is_workflow_name(struct str name);
/* As yaml_tree_parse. */
const struct json *workflow_parse(struct arena *arena, const struct workflow *workflow, const char **error);
/* The events that start it. */
const char *const *workflow_events(struct arena *arena, const struct json *document);
