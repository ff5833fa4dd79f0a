/* Labels, milestones and assignees by name. The forge ignores names that it does not know, so they are resolved here.
 */
#pragma once

#include "engine/listing.h"
#include "ops/users.h"

/* To set on an issue or pull request: checked first, and confirmed afterwards. */
extern const struct param param_labels, param_milestone, param_assignees;
/* The same as param_labels, for a tool that sends the labels itself. Its prepared state is a struct label_write. */
extern const struct param param_attached_labels;
/* "id", by name or id. A milestone is looked up and sent as its id; a label is left for the tool to find. */
extern const struct param param_label_id, param_milestone_id;

/* The first step of a preparation that checks each title or id, rewrites it to the proper title, and sends the id. */
struct next prepare_milestone_ids(struct call *call);

/* All of a repository's labels or milestones. */
struct names {
    const char *noun;
    struct json *rows;  /* each has id and name; a label of the owner's also has organization */
    const char *unread; /* why the owner's labels, if it has any, are missing; or NULL */
};

/* Operations. */
void call_read_labels(struct call *call, struct names *names);
void call_read_milestones(struct call *call, struct names *names);

/* Each of these three fails the call and returns NULL when it finds nothing, or cannot choose. */
/* The rows that a name or id stands for, which all have one name. A name wins over an id; "#12" is an id. */
struct json *names_matching(struct call *call, const struct names *names, struct str given);
/* The one row; the repository's own label wins over its owner's. */
const struct json *names_find(struct call *call, const struct names *names, struct str given);
/* The same for something that is to be changed: it is the repository's own, and no other row could be meant. */
const struct json *names_find_own(struct call *call, const struct names *names, struct str given);

/* The rows of the labels in `list`, which may be NULL and is rewritten to their proper names. Fails the call as
 * names_find does, and for two of one exclusive scope. */
struct json *labels_to_attach(struct call *call, const struct names *known, struct json *list);
/* The row among `labels` that cannot be on an issue together with `label`, or NULL. */
const struct json *label_rival(const struct json *labels, const struct json *label);
bool names_contain(const struct json *rows, const struct json *wanted);
struct json *names_ids(struct arena *arena, const struct json *rows);

/* How many rows have the name, in any letter case. */
size_t names_count(const struct names *names, struct str name);
/* The row's id, for a route that takes a name or an id and tries it as a name first. Where it is another row's name,
 * zeros are put before it. */
const char *names_distinct_id(struct call *call, const struct names *names, const struct json *row);
/* Splits each "a, b" in a list at its commas, unless it is a name. Fails the call if that makes too many. */
void names_split(struct call *call, const struct names *names, struct json *list);
/* The item of a list of strings that is `name`, or NULL. */
const struct json *name_among(const struct json *list, struct str name, bool (*equal)(struct str, struct str));
/* A listing's filter: whether an issue or pull request has all of the argument "labels". */
bool has_every_label(struct call *call, void *context, const struct json *row);

/* A token without the organization scope, such as one for chosen repositories, cannot list its owner's labels. It still
 * sees them on issues, and the forge attaches them by their exact names. The next two do nothing for other tokens. */
/* Adds an issue's labels, as rows with id and name, to those that are known. */
void labels_learn(struct call *call, struct names *known, const struct json *rows);
/* Takes each unknown name in `list`, which may be NULL, for a label of the owner's. Its row has no id. */
void labels_assume(struct call *call, struct names *known, struct json *list);
/* For a filter that found nothing: says which of its labels were only assumed, or is NULL. */
const char *labels_doubt(struct call *call, const struct names *known);

struct label_write {
    const struct names *known;
    const char *index;
    struct json *labels; /* from labels_to_attach */
    /* The labels afterwards, if any was assumed. */
    struct response response;
    bool is_complete; /* every one of `labels` was assumed, so none is left to attach */
};

/* An operation: attaches the assumed labels by name, and gives their rows ids. It fails if the forge drops one. */
void call_attach_assumed(struct call *call, struct label_write *write);
