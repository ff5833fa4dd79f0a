#include "forge/dialect.h"

#include <assert.h>

#define TABLES(...) ((const struct endpoint *const[]){__VA_ARGS__, NULL})
#define GITEA_DIALECT_MEMBERS                                                                                          \
    .api_root = "/api/v1", .repository_path = "/repos/{owner}/{repo}", .auth_scheme = "token",                         \
    .page_size_key = "limit", .page_cap = 50, .join_runs = gitea_join_runs

static const struct dialect dialect_gitea = {
    "Gitea",
    GITEA_DIALECT_MEMBERS,
    .workflow_folders = WORDS(".gitea/workflows", ".github/workflows"),
    .tables = TABLES(gitea_people, gitea_repos, gitea_code, gitea_issues, gitea_labels, gitea_pulls, gitea_ci,
                     gitea_releases, gitea_wiki, gitea_attachments),
};

/* Its tables hold only what differs from Gitea 1.22, the last version that it merged. */
static const struct dialect dialect_forgejo = {
    "Forgejo",
    GITEA_DIALECT_MEMBERS,
    .tables = TABLES(forgejo_pulls, forgejo_ci),
    .base = &dialect_gitea,
    .base_version = {1, 22},
    .workflow_folders = WORDS(".forgejo/workflows", ".gitea/workflows", ".github/workflows"),
};

static const struct dialect dialect_github = {"GitHub",
                                              "/api/v3",
                                              "/repos/{owner}/{repo}",
                                              "Bearer",
                                              "per_page",
                                              100,
                                              TABLES(github_repos, github_pulls, github_ci),
                                              .join_runs = github_join_runs};

static const struct dialect dialect_gitlab = {"GitLab",
                                              "/api/v4",
                                              "/projects/{owner}%2F{repo}",
                                              "Bearer",
                                              "per_page",
                                              100,
                                              TABLES(gitlab_repos, gitlab_pulls, gitlab_ci)};

const struct dialect dialect_woodpecker = {"Woodpecker", "/api", "/repos/{ci_repository}", "Bearer",
                                           "perPage",    50,     TABLES(woodpecker_ci)};

const struct dialect *dialect_of(enum forge_kind kind)
{
    static const struct dialect *const dialects[] = {
        [FORGE_UNKNOWN] = &dialect_gitea, [FORGE_GITEA] = &dialect_gitea,   [FORGE_FORGEJO] = &dialect_forgejo,
        [FORGE_GITHUB] = &dialect_github, [FORGE_GITLAB] = &dialect_gitlab,
    };
    return dialects[kind];
}

static bool is_before(struct forge_version a, struct forge_version b)
{
    return a.major != b.major ? a.major < b.major : a.minor != b.minor ? a.minor < b.minor : a.released < b.released;
}

bool version_within(struct forge_version version, struct forge_version since, struct forge_version until)
{
    if (version.major == 0)
        return until.major == 0;
    return !is_before(version, since) && (until.major == 0 || is_before(version, until));
}

void dialect_select(const struct dialect *dialect, struct forge_version version,
                    const struct endpoint *rows[ENDPOINT_COUNT])
{
    if (dialect->base)
        dialect_select(dialect->base, dialect->base_version, rows);
    row_each (row, dialect)
        rows[row->id] = NULL;
    row_each (row, dialect)
        if (row->path && version_within(version, row->since, row->until))
            rows[row->id] = row;
}

const struct endpoint *dialect_first(const struct dialect *dialect, enum endpoint_id id)
{
    row_each (row, dialect)
        if (row->id == id)
            return row->path ? row : NULL;
    const struct endpoint *inherited = dialect->base ? dialect_first(dialect->base, id) : NULL;
    return inherited && !is_before(dialect->base_version, inherited->since) ? inherited : NULL;
}

struct summary {
    const struct endpoint *model;
    bool varies;
};

static const struct summary *summary_of(enum endpoint_id id)
{
    static struct summary summaries[ENDPOINT_COUNT];
    if (!summaries[ENDPOINT_VERSION].model) {
        row_each (row, &dialect_gitea) {
            struct summary *summary = &summaries[row->id];
            summary->model = summary->model ? summary->model : row;
            summary->varies |= row->since.major || row->until.major;
        }
        row_each (row, &dialect_forgejo)
            summaries[row->id].varies = true;
    }
    return &summaries[id];
}

const struct endpoint *endpoint_model(enum endpoint_id id)
{
    assert(summary_of(id)->model);
    return summary_of(id)->model;
}

void row_put_fields(struct buf *out, const struct json *row, enum endpoint_id id, field_set fields)
{
    const struct view *model = endpoint_model(id)->view;
    json_each (member, row)
        if (view_field_named(model, member->key) & fields)
            json_put(out, member->key.data, member);
}

bool endpoint_varies(enum endpoint_id id)
{
    return summary_of(id)->varies;
}
