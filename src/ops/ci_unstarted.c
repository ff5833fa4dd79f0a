/* Where only started jobs are listed (Forgejo 11, and Gitea 1.25 for all but the owner), a run with none is invisible.
 * Two such runs would make a verdict wrong:
 *
 * - One that a newer push cancelled before it started, or between two jobs. On Forgejo its statuses stay pending.
 * - One that is queued, while a workflow with the same name and job names has passed. They share their statuses.
 *
 *  statuses are pending -----------------------------------------------------------------+
 *  statuses have passed --> list the workflows --> read those with no started job --twin--+--> runs' pages --> conclude
 *
 * The pages settle both, but only in a public repository. */
#include "engine/fan_out.h"
#include "forge/quirks.h"
#include "ops/ci_evidence.h"
#include "ops/run_detail.h"
#include "ops/workflows.h"

enum { MAX_PAGES_READ = 24 };

static const char *const status_events[] = {"push", "pull_request", "release", NULL};

struct search {
    struct arena *arena;
    bool is_newest;
    struct json *rows;
    struct evidence *evidence;
    bool links_hold_ids; /* so that a status does not tell its run's number */

    struct workflows workflows;
    struct outcome outcome;
    struct check_list twins;   /* each workflow and event that may be queued behind a passed one of its name */
    bool is_any_twin_filtered; /* by branches or paths, so that it may not have been started at all */

    struct run_ids numbers; /* of the runs whose pages are wanted */
    struct run_detail pages[MAX_PAGES_READ];
    size_t pages_read;
};

static bool has_started(const struct search *search, int64_t number)
{
    run_each (run, &search->evidence->runs)
        if (run->number == number)
            return true;
    return false;
}

static bool is_running(const struct search *search, int64_t number)
{
    run_each (run, &search->evidence->runs)
        if (run->number == number && run->state.bucket == BUCKET_PENDING)
            return true;
    return false;
}

static struct next conclude(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    struct evidence *evidence = search->evidence;
    bool is_public = false;
    for (size_t i = 0; i < search->pages_read; i++) {
        const struct run_detail *page = &search->pages[i];
        if (page->outcome.retryable)
            return call_fail_with(call, &page->outcome);
        is_public |= page->row != NULL;
        bool is_news =
            !has_started(search, search->numbers.items[i]) || strcmp(state_word(page->row), "cancelled") == 0;
        if (is_news && str_is(json_get_str(page->row, "head_sha"), evidence->sha)) {
            row_set(call->arena, page->row, "series", var_int(call, search->numbers.items[i]));
            json_append(search->rows, page->row);
        }
    }
    if (is_public && search->numbers.count <= MAX_PAGES_READ)
        return done();
    if (search->twins.count == 0)
        evidence_add(
            call->arena, &evidence->limited,
            "If a newer push came before the pending jobs started, they may be cancelled: this server does not say.");
    else if (search->is_any_twin_filtered)
        evidence_add(call->arena, &evidence->unread,
                     arena_printf(call->arena,
                                  "%s shares its statuses with another workflow, and this server does not say whether "
                                  "it is queued. Give the workflows different names.",
                                  search->twins.items->name));
    else
        check_each (twin, &search->twins)
            checks_add(call->arena, &evidence->checks, *twin);
    return done();
}

static void read_page(struct call *call, void *context, size_t index)
{
    struct search *search = context;
    call_read_run(call, handle_id((struct handle){HANDLE_PAGE, search->numbers.items[index]}), RUN_OPTIONAL,
                  &search->pages[index]);
}

static struct next read_pages(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    if (forge_endpoint(call->forge, ENDPOINT_RUN_PAGE))
        search->pages_read = MIN(search->numbers.count, (size_t)MAX_PAGES_READ);
    call_fan_out(call, search->pages_read, FAN_OUT_WIDTH, read_page, search);
    return then(conclude);
}

/* A job's status is called "WORKFLOW / JOB (EVENT)". Only that of a run which has started can hide another. With
 * `start` NULL, any job's will do. */
static bool has_status(struct arena *arena, const struct search *search, const char *start, const char *event)
{
    const char *end = arena_printf(arena, " (%s)", event);
    check_each (check, &search->evidence->checks)
        if (check->link_run && str_ends(str_of(check->name), end) &&
            (!start || str_starts(str_trim(str_of(check->name)), start)) &&
            (search->links_hold_ids || has_started(search, check->link_run)))
            return true;
    return false;
}

static bool may_be_queued(struct arena *arena, const struct search *search, const struct workflow *workflow,
                          const char *event)
{
    run_each (run, &search->evidence->runs)
        if (strcmp(run->workflow, workflow->name) == 0 && strcmp(run->event, event) == 0)
            return false;
    return has_status(arena, search, NULL, event);
}

/* A queued job with a status of its own would be pending, so only a workflow that shares them all can be hidden. */
static bool shares_every_status(struct arena *arena, const struct search *search, const struct json *document,
                                const char *event)
{
    json_each (job, json_get(document, "jobs")) {
        struct str name = json_get(job, "name") ? json_get_str(job, "name") : job->key;
        const char *start = arena_printf(arena, "%s / %.*s (", json_get_str(document, "name").data, STR_ARG(name));
        const char *expression = strstr(start, "${{");
        struct str known = str_trim(expression ? (struct str){start, (size_t)(expression - start)} : str_of(start));
        if (!has_status(arena, search, arena_cstr(arena, known), event))
            return false;
    }
    return json_count(json_get(document, "jobs")) > 0;
}

static void find_twins(struct arena *scratch, void *context, size_t index, const struct workflow *workflow)
{
    (void)index;
    struct search *search = context;
    const struct json *document = workflow->document;
    for (const char *const *event = status_events; *event; event++) {
        if (!words_contain(workflow_events(scratch, document), *event) ||
            !may_be_queued(scratch, search, workflow, *event) ||
            !shares_every_status(scratch, search, document, *event))
            continue;
        struct check twin = check_from_row(NULL);
        twin.name = arena_printf(search->arena, "%s (%s)", workflow->name, *event);
        checks_add(search->arena, &search->twins, twin);
        search->is_any_twin_filtered |= json_count(json_get(json_get(document, "on"), *event)) > 0;
    }
}

static struct next compare_workflows(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    if (!evidence_take(call, search->evidence, &search->outcome, "The workflows, of which one may be queued,"))
        return done();
    if (search->twins.count == 0)
        return done();
    /* The runs of one event are numbered in a row, unless another event comes between. */
    int64_t reach = (int64_t)search->twins.count + 2;
    run_each (run, &search->evidence->runs) {
        if (!words_contain(status_events, run->event))
            continue;
        /* The page of a run that is known shows whether pages can be read at all. */
        if (search->numbers.count == 0)
            run_ids_add(&search->numbers, run->number);
        for (int64_t number = run->number - reach; number <= run->number + reach; number++)
            if (number > 0 && !has_started(search, number))
                run_ids_add(&search->numbers, number);
    }
    return then(read_pages);
}

static struct next read_idle_workflows(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    struct workflows *workflows = &search->workflows;
    size_t kept = 0;
    for (size_t i = 0; i < workflows->count; i++) {
        bool is_idle = false;
        for (const char *const *event = status_events; *event; event++)
            is_idle |= may_be_queued(call->arena, search, &workflows->items[i], *event);
        if (is_idle)
            workflows->items[kept++] = workflows->items[i];
    }
    workflows->count = kept;
    call_visit_workflows(call, workflows, find_twins, search);
    return done();
}

static struct next list_workflows(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    search->workflows.sha = search->evidence->sha;
    call_list_workflows(call, search->evidence->sha, &search->workflows);
    return then(read_idle_workflows);
}

static struct next start_search(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    struct evidence *evidence = search->evidence;
    bool may_be_replaced = !search->is_newest && forge_has_quirk(call->forge, QUIRK_REPLACED_RUN_STAYS_PENDING);
    size_t in[BUCKET_COUNT] = {0}, job_statuses = 0;
    check_each (check, &evidence->checks) {
        in[check->state.bucket]++;
        job_statuses += check->link_run != 0;
        if (may_be_replaced && check->link_run && check->state.bucket == BUCKET_PENDING &&
            !is_running(search, check->link_run))
            run_ids_add(&search->numbers, check->link_run);
    }
    if (search->numbers.count > 0)
        return then(read_pages);
    run_each (run, &evidence->runs)
        in[run->state.bucket] += !run->is_replaced && words_contain(status_events, run->event);
    if (in[BUCKET_PENDING] > 0 || in[BUCKET_FAIL] > 0)
        return done();
    evidence_add(call->arena, &evidence->limited,
                 "Runs cannot be listed here, so a dispatched or scheduled job, or a workflow's second run on this "
                 "commit, counts only once it has started.");
    if (job_statuses == 0)
        return done();
    call_spawn(call, list_workflows, search, &search->outcome);
    return then(compare_workflows);
}

void call_gather_unstarted(struct call *call, bool is_newest, struct json *rows, struct evidence *evidence)
{
    call_spawn(call, start_search,
               ARENA_MAKE(call->arena, struct search, call->arena, is_newest, rows, evidence,
                          forge_has_quirk(call->forge, QUIRK_LINKS_HOLD_IDS)),
               NULL);
}
