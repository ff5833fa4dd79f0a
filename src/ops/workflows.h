/* The workflow files of a commit. Forgejo has no route that lists them. */
#pragma once

#include "engine/listing.h"

enum { MAX_WORKFLOWS = 200 };
#define MAX_WORKFLOW_BYTES (256 * KIB)

extern const struct param param_workflow_ref;

struct workflow {
    const char *name; /* its path below the folder */
    const char *path;
    /* Once it is read: its YAML as yaml_tree_parse gives it, or else why that cannot be had. */
    const struct json *document;
    const char *error;
};

struct workflows {
    const char *sha;    /* NULL for the default branch */
    const char *folder; /* the one that the forge takes workflows from, or NULL */
    struct workflow *items;
    size_t count;
};

/* `scratch` is freed afterwards, and with it the document. */
typedef void workflow_visitor(struct arena *scratch, void *context, size_t index, const struct workflow *workflow);

/* Operations. `ref` may be NULL, for the default branch. `workflows` is zeroed, but may have its `sha`. */
void call_list_workflows(struct call *call, const char *ref, struct workflows *workflows);
void call_read_workflow(struct call *call, const char *sha, struct workflow *workflow);
/* Reads them all, holding only a few at a time, and visits each as it arrives. */
void call_visit_workflows(struct call *call, const struct workflows *workflows, workflow_visitor *visitor,
                          void *context);

bool is_workflow_name(struct str name);

/* The events that start it. */
const char *const *workflow_events(struct arena *arena, const struct json *document);
/* The mapping of the inputs that a dispatch takes, or NULL. */
const struct json *workflow_inputs(const struct json *document);
const char *const *workflow_input_options(struct arena *arena, const struct json *input);
/* It is marked so, and has no default. */
bool workflow_input_is_required(const struct json *input);
