#include "forge/handles.h"

#include <inttypes.h>

#define HANDLE_RUNS ((int64_t)100000000)

int64_t handle_id(struct handle handle)
{
    if (handle.run < 1 || handle.run >= HANDLE_RUNS || handle.part < 0 || handle.part >= HANDLE_PARTS)
        return 0;
    return (handle.source * HANDLE_RUNS + handle.run) * HANDLE_PARTS + handle.part;
}

struct handle handle_of(const struct forge *forge, int64_t id)
{
    int64_t source = id / HANDLE_PARTS / HANDLE_RUNS;
    if (source == HANDLE_PAGE ? !forge_endpoint(forge, ENDPOINT_RUN_PAGE) : source != HANDLE_WOODPECKER || !forge->ci)
        return (struct handle){HANDLE_NONE};
    return (struct handle){(enum handle_source)source, id / HANDLE_PARTS % HANDLE_RUNS, id % HANDLE_PARTS};
}

const char *handle_page_url(struct arena *arena, const struct forge *forge, const char *repository,
                            struct handle handle)
{
    const char *run = arena_printf(arena, "%s/%s/actions/runs/%" PRId64, url_text(arena, &forge->connection->base),
                                   repository, handle.run);
    return handle.part ? arena_printf(arena, "%s/jobs/%" PRId64, run, handle.part - 1) : run;
}

const char *handle_pipeline_url(struct arena *arena, const struct forge *ci, const char *repository,
                                struct handle handle)
{
    return arena_printf(arena, "%s/repos/%s/pipeline/%" PRId64, url_text(arena, &ci->connection->base), repository,
                        handle.run);
}

bool forge_serves_jobs(const struct forge *forge)
{
    return forge_endpoint(forge, ENDPOINT_RUN_JOBS) && forge_endpoint(forge, ENDPOINT_JOB_LOG);
}

void check_read_link(struct arena *arena, const struct forge *forge, struct check *check)
{
    if (check->url[0] == '/')
        check->url = arena_printf(arena, "%s%s", url_origin(arena, &forge->connection->base), check->url);
    /* ROOT/repos/REPOSITORY/pipeline/NUMBER, and then perhaps /WORKFLOW */
    struct url link;
    if (!forge->ci || !strstr(check->url, "/pipeline/") || !url_parse(arena, str_of(check->url), &link) ||
        !url_same_origin(&link, &forge->ci->api))
        return;
    struct str path = str_of(link.target);
    int64_t number;
    if (str_take_prefix(&path, forge->ci->connection->base.target) && str_take_prefix(&path, "/repos/") &&
        str_to_int(str_cut(&path, '/'), &check->link_repository) && str_take_prefix(&path, "pipeline/") &&
        str_to_int(str_cut(&path, '/'), &number)) {
        check->run_id = handle_id((struct handle){HANDLE_WOODPECKER, number});
        str_to_int(path, &check->link_workflow);
    }
}
