/* A dialect is how one kind of forge is spoken to: its API's root, way of signing in, paging and endpoints. */
#pragma once

#include "config/config.h"
#include "forge/endpoint.h"

struct check_list;
struct forge;
struct run_list;
typedef void join_runs_function(struct arena *arena, const struct forge *forge, struct check_list *checks,
                                const struct run_list *runs);

struct dialect {
    const char *name;
    const char *api_root;
    const char *repository_path; /* what "~" stands for */
    const char *auth_scheme;
    const char *page_size_key;
    int64_t page_cap;
    const struct endpoint *const *tables; /* each ends in a zeroed row */
    /* Where `tables` has no row for an id, it is as in that version of the base. */
    const struct dialect *base;
    struct forge_version base_version;

    const char *const *workflow_folders; /* of which the first that exists counts */
    /* Where a commit has checks apart from its runs: corrects them by those runs, and adds what only the runs show. */
    join_runs_function *join_runs;
};

/* Visits the dialect's own rows. */
#define row_each(row, dialect)                                                                                         \
    for (const struct endpoint *const *table = (dialect)->tables; *table; table++)                                     \
        for (const struct endpoint *(row) = *table; (row)->id; (row)++)

extern const struct endpoint gitea_people[], gitea_repos[], gitea_code[], gitea_issues[], gitea_labels[], gitea_pulls[],
    gitea_ci[], gitea_releases[], gitea_wiki[], gitea_attachments[];
extern const struct endpoint forgejo_pulls[], forgejo_ci[];
extern const struct endpoint github_repos[], github_pulls[], github_ci[];
extern const struct endpoint gitlab_repos[], gitlab_pulls[], gitlab_ci[];
extern const struct endpoint woodpecker_ci[];
extern const struct dialect dialect_woodpecker;
join_runs_function gitea_join_runs, github_join_runs;

/* Gitea's for FORGE_UNKNOWN. */
const struct dialect *dialect_of(enum forge_kind kind);
/* Fills in the row of each endpoint for one version, or NULL where it has none. A zeroed version is the newest. */
void dialect_select(const struct dialect *dialect, struct forge_version version,
                    const struct endpoint *rows[ENDPOINT_COUNT]);
/* The row of the oldest version that has the endpoint, or NULL if none has. */
const struct endpoint *dialect_first(const struct dialect *dialect, enum endpoint_id id);

/* Gitea's first row for the id, which says what tools see. */
const struct endpoint *endpoint_model(enum endpoint_id id);
/* Writes those members of a row that are among these fields of the endpoint's model. */
void row_put_fields(struct buf *out, const struct json *row, enum endpoint_id id, field_set fields);
/* Whether it differs between Gitea and Forgejo, or between their versions. */
bool endpoint_varies(enum endpoint_id id);
/* A zeroed `until` has no end, and a zeroed version is the newest. */
bool version_within(struct forge_version version, struct forge_version since, struct forge_version until);
