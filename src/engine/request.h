/* Describes one request to the forge, and builds its URL and body from an endpoint, variables and arguments. */
#pragma once

#include "engine/call.h"

/* A value for an endpoint's {name}. It hides an argument of that name. */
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
    size_t keeps; /* it keeps this much of the body, at most, so memory is set aside before the download */
};

/* This and its list of variables are copied; what they point to must last until the request has settled. */
struct request {
    enum endpoint_id endpoint;
    const struct var *vars;
    bool with_args;             /* add the tool's arguments to the query or body, as its parameters say */
    struct str body;            /* a JSON object; with_args adds to it */
    struct body_file body_file; /* in place of a body; `headers` must give its type */
    const char *headers;        /* whole lines */
    const char *subject;        /* what a 404 means is missing, where the path does not make that plain */

    int64_t page, page_size; /* of a list; listing.h sets these */

    field_set fields;        /* of the model's view; 0 for all, internal ones included */
    const struct sink *sink; /* takes the body instead of the view */
    void *context;

    bool anonymous; /* send no token */
    bool as_read;   /* GET the path of an endpoint that writes */
    bool optional;  /* a failure is left in the answer */
    int tolerate;   /* a status that is an answer, not a failure */
};

struct built_request {
    const char *target;
    struct str body;
    const char *repository; /* "owner/repo", for a path in one */
    const char *subject;    /* such as `issue 12`, or NULL */
};

/* Returns what is wrong with a value, or NULL. */
const char *request_build(const struct call *call, const struct endpoint *endpoint, const struct request *request,
                          struct built_request *built);
struct request request_copy(struct arena *arena, const struct request *request);
/* Whether the call's arguments fill in the whole of an endpoint's path. */
bool request_has_variables(const struct call *call, const struct endpoint *endpoint);
/* Whether an endpoint's path or query has the variable. */
bool endpoint_names(const struct endpoint *endpoint, const char *name);
/* The fields of an endpoint's model that have these names. */
field_set fields_named(enum endpoint_id id, const char *const *names);
/* The decimal digits of a number, for a variable. */
const char *var_int(const struct call *call, int64_t value);
