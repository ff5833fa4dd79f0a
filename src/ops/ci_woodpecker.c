/* Woodpecker never updates the status of a workflow that is cancelled before it starts. So the pipeline behind a
 * pending status is asked whether it was cancelled. */
#include "ops/ci_evidence.h"
#include "ops/run_detail.h"

enum { MAX_PIPELINES_OPENED = 4 };

struct pipeline_reader {
    struct evidence *evidence;
    int64_t id;
    struct run_detail pipeline;
};

static bool awaits_pipeline(const struct check *check)
{
    return check->link_repository && check->run_id && check->state.bucket == BUCKET_PENDING;
}

static struct next mark_cancelled(struct call *call)
{
    const struct pipeline_reader *reader = STATE_OF(call, struct pipeline_reader);
    if (strcmp(state_word(reader->pipeline.row), "cancelled") != 0)
        return done();
    check_each (check, &reader->evidence->checks) {
        if (awaits_pipeline(check) && check->run_id == reader->id &&
            run_detail_is_behind(&reader->pipeline, check, reader->evidence->sha)) {
            check->state = state_named("cancelled");
            check->description = "";
        }
    }
    return done();
}

static struct next read_pipeline(struct call *call)
{
    struct pipeline_reader *reader = STATE_OF(call, struct pipeline_reader);
    call_read_run(call, reader->id, RUN_OPTIONAL, &reader->pipeline);
    return then(mark_cancelled);
}

void call_gather_cancelled_pipelines(struct call *call, struct evidence *evidence)
{
    struct run_ids opened = {0};
    check_each (check, &evidence->checks)
        if (awaits_pipeline(check) && opened.count < MAX_PIPELINES_OPENED && run_ids_add(&opened, check->run_id))
            call_spawn(call, read_pipeline, ARENA_MAKE(call->arena, struct pipeline_reader, evidence, check->run_id),
                       NULL);
}
