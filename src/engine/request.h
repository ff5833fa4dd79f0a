/* Describes one request to the forge, and builds its URL and body from a route, variables and arguments. */
#pragma once

#include "engine/call.h"

/* A value for a route's {name}. It hides an argument of that name. */
struct var {
    const char *name;
    const char *text; /* NULL makes it absent */
};

#define VARS(...) ((const struct var[]){__VA_ARGS__, {0}})

/* Takes a reply's body as it arrives. Each returns false to stop reading, which is not a failure; use call_fail for
 * one. */
struct sink {
    bool (*on_head)(void *context, const struct http_response *response); /* optional */
    bool (*on_data)(void *context, struct str bytes);
};

/* Only the view, the sink, the context and the body need to outlive the function that takes this. */
struct request {
    struct route route;
    const struct var *vars;
    bool with_args;      /* add the tool's arguments to the query or body, as its parameters say */
    struct str body;     /* a JSON object; with_args adds to it */
    const char *headers; /* whole lines */
    const char *subject; /* what a 404 means is missing, where the route does not make that plain */

    /* At most one way to read the reply. With neither, its body is ignored. */
    const struct view *view;
    field_set fields; /* 0 for all */
    bool list;        /* with a view: the reply is one array of rows; see listing.h for paging */
    const struct sink *sink;
    void *context;

    bool optional;     /* a failure is left in the answer */
    int tolerate;      /* a status that is an answer, not a failure */
    bool keep_headers; /* copy the reply's headers into the answer */
};

struct built_request {
    const char *target;
    struct str body;
    const char *subject; /* such as `issue 12`, or NULL */
};

/* Returns what is wrong with a value, or NULL. */
const char *request_build(const struct call *call, const struct request *request, struct built_request *built);
/* Whether a route's path or query has the variable. */
bool route_names(const struct route *route, const char *name);
/* The decimal digits of a number, for a variable. */
const char *var_int(const struct call *call, int64_t value);
