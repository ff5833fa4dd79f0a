/*  a real id ---------------> the log --none--> the job, to say why
 *  a handle of the pages ---> the run's page, for the job and its latest attempt --> the log
 *  a handle of Woodpecker --> the pipeline, for the step --> (measure the log until it stops growing) --> the log */
#include "ops/job_log.h"

#include <inttypes.h>

#include "base/timestamp.h"
#include "engine/flavour.h"
#include "forge/quirks.h"
#include "text/step_log.h"

/* Woodpecker's agent sends a log's lines each second, apart from the step's state, so the last come after it. */
enum { JUST_FINISHED_SECONDS = 30, GROWTH_PAUSE_MS = 1200, MAX_GROWTH_PAUSES = 8 };

struct log_fetch {
    struct job_log *log;
    struct handle handle;
    struct run_detail own_run;
    const struct run_detail *run;
    const struct json *job; /* NULL while it has not been read */
    struct response response, job_response;

    struct step_log step_log;
    size_t size, earlier_size;
    int pauses;
};

static struct next say_absent(struct call *call, const char *reason)
{
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    const char *state = fetch->job ? arena_printf(call->arena, " (%s)", state_word(fetch->job)) : "";
    return call_fail_with(
        call, &(struct outcome){arena_printf(call->arena, "Job %" PRId64 "%s %s", fetch->log->job_id, state, reason),
                                HTTP_STATUS_NOT_FOUND});
}

static struct next explain_missing_log(struct call *call)
{
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    const struct outcome *outcome = &fetch->response.outcome;
    fetch->job = fetch->job ? fetch->job : fetch->job_response.json;
    if (outcome->status == HTTP_STATUS_GONE)
        return say_absent(call, "has no log any more: it has expired.");
    if (fetch->job && state_named(state_word(fetch->job)).bucket == BUCKET_PENDING &&
        forge_has_quirk(call->forge, QUIRK_LOG_ONLY_WHEN_FINISHED))
        return say_absent(call, arena_printf(call->arena, "has no log yet: %s gives it out once the job has finished.",
                                             call->forge->dialect->name));
    if (outcome->status == HTTP_STATUS_NOT_FOUND)
        return say_absent(call, fetch->job || fetch->log->is_from_forge
                                    ? "has no log: it has not started, or its log has expired."
                                    : "has no log: there is no such job, it has not started, or its log has expired.");
    return say_absent(call, arena_printf(call->arena,
                                         "has probably written no output, which the forge reports as a fault: %s",
                                         outcome->error));
}

static struct next fail_with_response(struct call *call)
{
    return call_fail_with(call, &STATE_OF(call, struct log_fetch)->response.outcome);
}

static struct next fetch_text(struct call *call);

static struct next check_text(struct call *call)
{
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    const struct outcome *outcome = &fetch->response.outcome;
    if (!outcome->error)
        return done();
    /* The log is empty, or is kept in a store that takes no such range. */
    if (outcome->status == HTTP_STATUS_RANGE_NOT_SATISFIABLE && fetch->log->range) {
        fetch->log->range = NULL;
        return fetch_text(call);
    }
    /* Gitea answers 500 for a job that does not exist, and for one that has written nothing. */
    bool is_missing = outcome->status == HTTP_STATUS_NOT_FOUND || outcome->status == HTTP_STATUS_GONE ||
                      outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR;
    bool is_sign_in_page = fetch->handle.source && outcome->status == HTTP_STATUS_OK;
    /* The run's page fails for a private repository, and so tells that from a job without a log. */
    if (fetch->handle.source && !fetch->job && (outcome->status == HTTP_STATUS_NOT_FOUND || is_sign_in_page))
        call_read_run(call, fetch->log->job_id, RUN_WITH_JOBS | RUN_FOR_LOGS, &fetch->own_run);
    if (!is_missing)
        return then(fail_with_response);
    if (!fetch->handle.source && !fetch->log->is_from_forge && forge_endpoint(call->forge, ENDPOINT_JOB))
        call_fetch(call, &(struct request){ENDPOINT_JOB, VARS({"job_id", var_int(call, fetch->log->job_id)})},
                   &fetch->job_response);
    return then(explain_missing_log);
}

static struct next fetch_text(struct call *call)
{
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    struct job_log *log = fetch->log;
    log->fetch = call_fetch(
        call,
        &(struct request){fetch->handle.source ? ENDPOINT_PAGE_LOG : ENDPOINT_JOB_LOG,
                          VARS({"job_id", var_int(call, log->job_id)}, {"run_number", var_int(call, fetch->handle.run)},
                               {"job_index", var_int(call, fetch->handle.part - 1)},
                               {"attempt", var_int(call, fetch->own_run.attempt)}),
                          .headers = log->range, .sink = log->sink, .context = log->context, .optional = true},
        &fetch->response);
    return then(check_text);
}

static void fetch_step_log(struct call *call, const struct sink *sink)
{
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    fetch->log->fetch = call_fetch(call,
                                   &(struct request){ENDPOINT_JOB_LOG,
                                                     VARS({"ci_repository", fetch->run->ci_repository},
                                                          {"run_number", var_int(call, fetch->handle.run)},
                                                          {"step_id", json_get_cstr(fetch->job, "step_id")}),
                                                     .sink = sink, .context = fetch},
                                   &fetch->response);
}

static struct next finish_step_log(struct call *call)
{
    struct step_log *log = &STATE_OF(call, struct log_fetch)->step_log;
    if (!log->stopped && !log->error)
        step_log_feed(log, STR(""), true);
    if (log->error)
        return call_fail(call, "Woodpecker's reply is not a log: %s.", log->error);
    return STATE_OF(call, struct log_fetch)->size > 0
               ? done()
               : say_absent(call, "has no log: it has written nothing so far, or its log was deleted.");
}

static bool pass_text(void *context, struct str text)
{
    struct log_fetch *fetch = context;
    fetch->size += text.len;
    return fetch->log->sink->on_data(fetch->log->context, text);
}

static bool decode(void *fetch, struct str bytes)
{
    return step_log_feed(&((struct log_fetch *)fetch)->step_log, bytes, false);
}

static void free_step_log(void *log)
{
    step_log_free(log);
}

static struct next read_step_log(struct call *call)
{
    static const struct sink sink = {.on_data = decode};
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    fetch->size = 0;
    fetch->step_log = (struct step_log){pass_text, fetch};
    step_log_init(&fetch->step_log);
    arena_on_free(call->arena, free_step_log, &fetch->step_log);
    fetch_step_log(call, &sink);
    return then(finish_step_log);
}

static bool count_bytes(void *fetch, struct str bytes)
{
    ((struct log_fetch *)fetch)->size += bytes.len;
    return true;
}

static struct next measure_step_log(struct call *call);

static struct next compare_sizes(struct call *call)
{
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    if ((fetch->size == fetch->earlier_size && fetch->size > strlen("null\n")) || fetch->pauses++ == MAX_GROWTH_PAUSES)
        return then(read_step_log);
    call_sleep(call, GROWTH_PAUSE_MS);
    return then(measure_step_log);
}

static struct next measure_step_log(struct call *call)
{
    static const struct sink sink = {.on_data = count_bytes};
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    fetch->earlier_size = fetch->size;
    fetch->size = 0;
    fetch_step_log(call, &sink);
    return then(compare_sizes);
}

static struct next find_job(struct call *call)
{
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    /* The web pages would give the first job's log for one that does not exist. */
    if (!(fetch->job = run_detail_job(fetch->run, fetch->log->job_id)))
        return call_fail(call, "There is no job %" PRId64 ". See list_action_run_jobs.", fetch->log->job_id);
    if (fetch->handle.source == HANDLE_PAGE)
        return then(fetch_text);
    call->forge = call->forge->ci;
    int64_t finished;
    bool has_just_finished = json_get(fetch->job, "started_at") &&
                             timestamp_parse(json_get_str(fetch->job, "completed_at"), &finished) &&
                             finished > timestamp_now() - JUST_FINISHED_SECONDS;
    return has_just_finished ? then(measure_step_log) : then(read_step_log);
}

static struct next choose_source(struct call *call)
{
    struct log_fetch *fetch = STATE_OF(call, struct log_fetch);
    const struct job_log *log = fetch->log;
    fetch->handle = handle_of(call->forge, log->job_id);
    if (!fetch->handle.source && !forge_endpoint(call->forge, ENDPOINT_JOB_LOG))
        return call_fail(call,
                         "%s In a public repository, use the job_id that build_status or list_action_run_jobs gives.",
                         forge_endpoint_denial(call->arena, call->forge, ENDPOINT_JOB_LOG));
    bool is_page = fetch->handle.source == HANDLE_PAGE;
    if (!fetch->handle.source ||
        (is_page && log->is_from_forge && !endpoint_names(forge_endpoint(call->forge, ENDPOINT_PAGE_LOG), "attempt")))
        return then(fetch_text);
    fetch->run = log->run && !is_page ? log->run : &fetch->own_run;
    if (fetch->run == &fetch->own_run)
        call_read_run(call, log->job_id, RUN_WITH_JOBS | RUN_FOR_LOGS, &fetch->own_run);
    return then(find_job);
}

void call_read_job_log(struct call *call, struct job_log *log)
{
    call_learn_flavour(call_spawn(call, choose_source, ARENA_MAKE(call->arena, struct log_fetch, log), &log->outcome));
}
