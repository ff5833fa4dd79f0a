/* An endpoint is one thing that can be asked of a forge. Each dialect has a table of them.
 *
 * Gitea's table is also the model that tools see: it has a row for every id, with no path where Gitea lacks the route,
 * and its views name the fields. A row of another dialect delivers those names, by its own view or through `adapt`. */
#pragma once

#include "base/json.h"
#include "base/view.h"
#include "forge/endpoint_id.h"
#include "net/http_client.h"

struct forge_version {
    int64_t major, minor;
    bool released; /* not a development build, which comes before the release of its number */
};

/* How a list pages. */
struct paging {
    bool is_list;
    const char *rows_key;    /* the member that holds the rows, if they come in an object */
    const char *size_key;    /* instead of the dialect's */
    int64_t size;            /* this endpoint's own cap, instead of the server's */
    bool fixed;              /* the server may ignore the size asked for; its first page shows the one that it uses */
    bool unpaged;            /* everything comes at once */
    bool whole_without_page; /* a request that names no page gets every row, on the versions seen so far */
    bool ignore_total;       /* its total misleads */
    int empty_status;        /* an error status that only means "no rows" */
};

/* LIST() pages in the forge's usual way; LIST(.unpaged = true) states an exception. */
#define LIST(...) .paging = {true, __VA_ARGS__}
#define NO_REPOSITORY ""

struct endpoint {
    enum endpoint_id id;
    http_method method;
    /* Relative to the API; NULL when the forge lacks the route. A leading "~" stands for the repository, a leading "^"
     * for the site's root. {name} is a variable or argument as one segment, {+name} keeps its slashes, and {=name} is
     * encoded already. A query pair whose variable is absent is left out. */
    const char *path;
    const struct view *view; /* what is kept of a JSON reply */
    struct paging paging;
    /* The first version that this row is for, and the first that it is no longer for. */
    struct forge_version since, until;

    /* Turns what the view kept of one row into a row of the model. */
    void (*adapt)(struct arena *arena, struct json *row);
    /* In place of `adapt`, where a row may stand for none or several: appends rows of the model to `out`. */
    void (*expand)(struct arena *arena, struct json *row, struct json *out);
    /* Rewrites the model's query and body (NULL without one) for this forge. Returns why it cannot, or NULL. */
    const char *(*encode)(struct arena *arena, struct json *query, struct json *body);
    const char *accept;     /* a media type, instead of JSON */
    bool refuses_redirects; /* since a user can choose where they lead */
    bool only_reads;        /* although its method is not GET */
    bool may_be_empty;      /* a read that is answered with no body has found nothing, which is no fault */

    /* Only the model's rows have these. */
    const char *action; /* such as "list runs", for the error of a server that lacks the route */
    bool is_metadata;   /* reading it shows nothing that counts as a private repository's contents */
    /* The field with a row's "owner/repo", by which "repositories" filters the rows. A path outside the call's
     * repository must name one or say NO_REPOSITORY, or else every row is withheld. */
    const char *repository_field;
};

/* Whether its path lies in the call's repository. */
bool endpoint_is_of_repository(const struct endpoint *endpoint);

/* For `adapt` and `encode`. */
void row_set(struct arena *arena, struct json *row, const char *key, const char *text);
/* Sets the member to true, or removes it. */
void row_set_flag(struct arena *arena, struct json *row, const char *key, bool flag);
/* The second of the pair that starts with `word`, or else `word` itself. The pairs end in a zeroed one. */
const char *word_translated(const char *const (*pairs)[2], const char *word);
/* Replaces "sort" by a forge's field and direction. The first of `orders` has their keys, and the last is zeroed. */
const char *encode_order(struct arena *arena, struct json *query, const char *forge_name,
                         const char *const (*orders)[3]);
