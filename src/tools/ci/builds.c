#include "base/json_write.h"
#include "engine/reply.h"
#include "forge/handles.h"
#include "ops/ci_wait.h"
#include "ops/rows.h"
#include "ops/waiting.h"
#include "tools/catalog.h"

static const struct param param_run_limit = {"limit",         PARAM_INTEGER, "Most runs to list",
                                             .fallback = "5", .max = 50,     .local = true};
static const struct param param_fail_fast = {"fail_fast", PARAM_BOOLEAN, .fallback = "true", .local = true};
static const struct param param_timeout_secs = WAIT_PARAM("timeout_secs");

/* Woodpecker's pipelines are known only by the links of their statuses. */
static void add_pipelines(struct call *call, struct json *rows, const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->count && (int64_t)rows->count <= arg_int(call, param_run_limit.name); i++) {
        int64_t id = verdict->checks[i]->run_id;
        struct handle handle = handle_of(call->forge, id);
        bool is_new = handle.source == HANDLE_WOODPECKER;
        json_each (row, rows)
            is_new &= json_get_int(row, "id") != id;
        if (!is_new)
            continue;
        struct json *row = json_new(call->arena, JSON_OBJECT);
        json_set(row, "id", json_new_int(call->arena, id));
        json_set(row, "run_number", json_new_int(call->arena, handle.run));
        row_set(call->arena, row, "workflow", "woodpecker");
        json_append(rows, row);
    }
}

static struct next answer_status(struct call *call)
{
    const struct ci_status *ci = STATE_OF(call, struct ci_status);
    struct json *rows = json_new(call->arena, JSON_ARRAY);
    int64_t room = arg_int(call, param_run_limit.name);
    run_each (run, &ci->runs)
        if (!run->job && (int64_t)rows->count <= room)
            json_append(rows, json_copy(call->arena, run->row));
    add_pipelines(call, rows, &ci->verdict);
    struct buf *out = reply_open(call);
    ci_status_add(out, ci, verdict_is_final(&ci->verdict));
    if (rows->count == 0)
        return reply_close(call);
    json_open_at(out, "runs", '[');
    const struct json *row = rows->first;
    for (; row && room > 0; row = row->next, room--) {
        json_open(out, '{');
        row_put(out, row, WORDS("id", "run_number", "workflow", "event", "status", "conclusion", "needs_approval"));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_put_flag(out, "more_runs", row != NULL);
    return reply_close(call);
}

static struct next start_status(struct call *call)
{
    call_judge_arguments(call, DEFAULT_REF, CALL_STATE(call, struct ci_status));
    return then(answer_status);
}

static struct next answer_wait(struct call *call)
{
    buf_add(&call->reply->head, buf_str(STATE_OF(call, struct ci_wait)->reply));
    return reply_close(call);
}

static struct next wait_for_target(struct call *call)
{
    call_wait_for_ci(call, STATE_OF(call, struct ci_wait));
    return then(answer_wait);
}

static struct next start_wait(struct call *call, enum ci_target_default fallback, const struct param *seconds)
{
    struct ci_wait *wait = CALL_STATE(call, struct ci_wait);
    wait->deadline = wait_deadline(call, seconds);
    wait->fail_fast = arg_bool(call, param_fail_fast.name);
    call_choose_ci_target(call, fallback, &wait->target);
    return then(wait_for_target);
}

static struct next wait_for_build(struct call *call)
{
    return start_wait(call, DEFAULT_REF, &param_wait_secs);
}

static struct next wait_for_pull(struct call *call)
{
    return start_wait(call, DEFAULT_PULL, &param_timeout_secs);
}

static const struct tool tools[] = {
    {
        .name = "build_status",
        .summary = "Say how CI stands now for a ref (default: the current branch) or a run, with the failing checks.",
        .keywords = "ci green passing checks pipeline",
        .listed = true,
        .optional = PARAMS(&param_build_ref, &param_run_id, &param_run_limit),
        .endpoint = ENDPOINT_RESOLVE_REF,
        .start = start_status,
    },
    {
        .name = "build_watch",
        .summary = "Wait until CI finishes for a ref (default: the current branch) or a run. If timed_out, call again.",
        .keywords = "wait finish ci pipeline complete until",
        .optional = PARAMS(&param_build_ref, &param_run_id, &param_wait_secs),
        .endpoint = ENDPOINT_RESOLVE_REF,
        .start = wait_for_build,
        .waits = true,
    },
    {
        .name = "pr_build_wait",
        .summary = "Wait until a pull request's checks finish or one fails, following new pushes. If timed_out, call "
                   "again.",
        .keywords = "pull ci checks finish until",
        .listed = true,
        .optional = PARAMS(&param_pull_index, &param_fail_fast, &param_timeout_secs),
        .endpoint = ENDPOINT_PULL,
        .start = wait_for_pull,
        .waits = true,
    },
};

const struct tool_group tools_builds = TOOL_GROUP("ci", tools);
