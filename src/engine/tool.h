/* A tool is a row of data. Its schema, validation, request, annotations, tier and help all derive from the row. */
#pragma once

#include "base/view.h"
#include "forge/forge.h"

struct call;
struct next;

/* Starts operations and names its successor: see call.h. */
typedef struct next step(struct call *call);

enum param_type {
    PARAM_NAME, /* a string on one line, trimmed; a number counts as its digits */
    PARAM_TEXT, /* a string, verbatim */
    PARAM_INTEGER,
    PARAM_BOOLEAN,
    PARAM_TIME,   /* a date or time, read into RFC 3339 */
    PARAM_DATE,   /* a calendar day, read into YYYY-MM-DD: the day that is written, whatever time or zone follows */
    PARAM_OBJECT, /* with the members below, or else with any */
    PARAM_JSON,   /* any object; schemas say string, since strict clients refuse an object without members */
};

typedef const struct param *const *param_list;
#define PARAMS(...) ((const struct param *const[]){__VA_ARGS__, NULL})
#define param_each(each, list)                                                                                         \
    for (param_list each##_at = (list); each##_at && *each##_at; each##_at++)                                          \
        for (const struct param *(each) = *each##_at; (each); (each) = NULL)

struct param {
    const char *name;
    enum param_type type;
    const char *description; /* may be NULL where the name says it all */
    bool list;
    const char *const *choices;
    param_list required, optional; /* an object's members */
    const char *fallback;          /* the default, as JSON */

    int64_t max;       /* of an integer, or of a string's bytes; 0 for the type's own limit */
    size_t max_items;  /* 0 for 100 */
    bool from_zero;    /* otherwise integers start at 1, and an optional 0 is absent */
    bool numbered;     /* "#12" is 12 */
    bool exact;        /* a name that may begin or end with a space, such as a path: it is not trimmed */
    bool may_be_empty; /* "" is a value, not a placeholder; NUL bytes are allowed too */

    /* Checks a string and may rewrite it. Returns what it "must be", or NULL. */
    const char *(*check)(struct arena *arena, struct str *text);

    bool local; /* never sent; otherwise it goes in the path if that names it, else in the query of a GET or the body */
    const char *wire; /* the forge's name for it, if another */

    /* Runs before the tool, beside other preparations, with a struct preparation as its state. */
    step *prepare;
    /* After a write: the field of the endpoint's view that shows whether the forge applied it. */
    const char *confirm;
    /* The body members, as JSON, that erase it. A tool with param_clear offers each parameter that has these. */
    const char *clear_with;
};

struct preparation {
    const struct param *param;
    struct json *value; /* in the call's arguments; its strings may be rewritten to their proper spelling */
    struct json *wire;  /* set this to send something else in its place */
    void *state;        /* for the steps */
};

enum effect { EFFECT_READ, EFFECT_WRITE, EFFECT_DESTRUCTIVE, EFFECT_ELEVATED };

enum scope {
    SCOPE_REPOSITORY, /* takes owner and repo */
    SCOPE_FORGE,
    SCOPE_SERVER,   /* needs no connection */
    SCOPE_CHECKOUT, /* local git */
};

/* What a local git tool exchanges with a remote. */
enum transfer { TRANSFER_NONE, TRANSFER_FETCH, TRANSFER_PUSH };

/* What a write holds from its first step to its end, so that the writes of this process to one thing take turns. */
struct tool_lock {
    const char *kind;     /* of a thing in the call's repository, such as "issue" */
    const char *argument; /* that says which one; NULL for one lock over all of them */
};

struct tool {
    const char *name;
    const char *summary;
    const char *keywords; /* for find_tools: what people call its job, beyond the words of its name */
    enum effect effect;
    enum scope scope;
    bool listed;     /* in the default list */
    bool idempotent; /* of a write; reads always are */
    param_list required, optional;

    /* A plain tool sends this and answers through its view. For a tool with steps it is the main request. A tool is
     * offered where its endpoint exists. */
    enum endpoint_id endpoint;
    bool paged; /* takes page and limit although its endpoint is no list to read */

    bool is_edit; /* it changes only what it is given, so it needs one of its optional arguments */
    const struct tool_lock *lock;
    step *start;

    enum transfer transfer; /* the operator must have switched it on */

    bool no_workspace;  /* owner and repo must be given */
    bool authored;      /* its replies hold what people wrote, although its endpoint has no "user" and "body" */
    bool is_metadata;   /* it shows nothing that counts as a repository's contents, whatever it reads */
    bool body_is_prose; /* its second block is for reading, not a file or diff that must stay exact */
    bool waits;         /* may block for long: it bounds its own time, and can run as a task */
};

/* One file's rows. Several groups may share a toolset. */
struct tool_group {
    const char *toolset;
    const struct tool *tools;
    size_t count;
};

#define TOOL_GROUP(toolset, rows)                                                                                      \
    {                                                                                                                  \
        toolset, rows, COUNT_OF(rows)                                                                                  \
    }

#define TOOLSET_ALWAYS "always"
#define TOOLSET_DISCOVERY "discovery" /* only with the default list */
#define TOOLSET_ELEVATED "elevated"
