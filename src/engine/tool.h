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
    PARAM_OBJECT, /* with the members below, or else with any */
    PARAM_JSON,   /* any object; schemas say string, since strict clients refuse an object without members */
};

enum param_place {
    PLACE_BY_ROUTE, /* in the path if that names it, else in the query of a GET, else in the body */
    PLACE_QUERY,
    PLACE_LOCAL, /* never sent */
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
    bool may_be_empty; /* "" is a value, not a placeholder; NUL bytes are allowed too */
    bool hidden;       /* accepted, but in no schema */
    /* Checks a string and may rewrite it. Returns what it "must be", or NULL. */
    const char *(*check)(struct arena *arena, struct str *text);

    enum param_place place;
    const char *wire; /* the forge's name for it, if another */
    bool repeated;    /* in a query, a list repeats its key instead of being joined by commas */
    /* Runs before the tool, beside other preparations, with a struct preparation as its state. */
    step *prepare;
    /* After a write: the field of the row's view that shows whether the forge applied it. */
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

/* How a list endpoint pages. Zeroed is the forge's usual way. */
struct paging {
    const char *rows_key; /* the member that holds the rows, if they come in an object */
    const char *size_key; /* instead of "limit" */
    int64_t size;         /* this endpoint's own cap, instead of the server's */
    bool fixed;           /* the server may ignore the size asked for; its first page shows the one that it uses */
    bool unpaged;         /* everything comes at once */
    bool ignore_total;    /* its total misleads */
    int empty_status;     /* an error status that only means "no rows" */
};

struct route {
    http_method method;
    /* Relative to the API. A leading "~" stands for the repository, a leading "^" for the site's root.
     * {name} is a variable or argument as one segment; {+name} keeps its slashes. A query pair whose variable is absent
     * is left out. */
    const char *path;
    struct paging paging;
};

enum effect { EFFECT_READ, EFFECT_WRITE, EFFECT_DESTRUCTIVE, EFFECT_ELEVATED };

enum scope {
    SCOPE_REPOSITORY, /* takes owner and repo */
    SCOPE_FORGE,
    SCOPE_SERVER,   /* needs no connection */
    SCOPE_CHECKOUT, /* local git */
};

enum reply_shape {
    REPLY_OBJECT, /* a read shows the whole view; a write, its identifying fields */
    REPLY_PAGED,  /* takes page and limit, and fields if the view has more than its brief ones */
};

struct tool {
    const char *name;
    const char *summary;
    enum effect effect;
    enum scope scope;
    bool listed;     /* in the default list */
    bool idempotent; /* of a write; reads always are */
    param_list required, optional;

    /* A plain tool has only these. With steps, they describe its main request. */
    struct route route;
    enum reply_shape reply;
    const struct view *view;
    /* For rows from many repositories: the FIELD_ID field with "owner/repo", by which "repositories" filters them. */
    const char *repository_field;

    step *start;
    bool needs_flavour; /* the forge's kind and version are known before the first step */
    bool any_forge;     /* serves GitHub and GitLab too */
    bool no_workspace;  /* owner and repo must be given */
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
