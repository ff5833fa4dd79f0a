/* explain_ci_failure: what failed, and the lines of each log that show why.
 *
 *  the target --> its verdict --+--> the failed jobs --> their logs --+--> find those that fail alike --> quote each
 *                               +--> the base's verdict --------------+
 */
#include "base/json_write.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/ci_failures.h"
#include "ops/job_log.h"
#include "text/log_causes.h"
#include "text/log_quote.h"
#include "tools/catalog.h"

enum {
    USUAL_BYTES_PER_LOG = 4000,
    LEAST_BYTES_PER_LOG = 2500, /* rather than go below this, the rest is left for the next call */
    LAST_RESORT_BYTES = 600,    /* for the first log, whatever the budget */
    MAX_LOGS = 10,
    DESCRIPTION_WIDTH = 300,
    SUMMARY_BYTES = 1000,
    BASE_BYTES = 30,
    ENVELOPE_BYTES = 400,
    NOTE_BYTES = 300,
};

/* One failure in the reply. */
struct entry {
    const struct failure *failure;
    struct buf *members;
    const char *title;
    struct log_reader reader; /* its context is the causes; unused without a log */
    struct job_log log;
    bool is_read, is_clear;
    const struct entry *alike; /* an earlier one whose excerpt explains this one too, or NULL */
    struct buf *excerpt;
};

struct explanation {
    struct ci_status ci, base_ci;
    struct outcome base_outcome;
    struct failures failures;
    size_t first, count; /* of the failures, in this reply */
    struct entry *entries;
    size_t log_bytes, unquoted; /* what is left for the logs that are still to be quoted, and their number */
    size_t next_entry;          /* to be quoted */
};

static void add_clipped(struct call *call, struct buf *out, const char *key, struct str text)
{
    struct buf *clipped = arena_buf(call->arena);
    log_add_clipped(clipped, text, 0, DESCRIPTION_WIDTH);
    json_put_str(out, key, buf_str(clipped));
}

/* A check from outside has no log, but on GitHub it may say much. */
static void add_report(struct call *call, struct buf *out, const struct failure *failure)
{
    json_put_str(out, "summary", utf8_head(str_of(failure->check.summary), SUMMARY_BYTES));
    json_put_cstr(out, "annotations_error", failure->annotations.outcome.error);
    if (json_count(failure->annotations.json) == 0)
        return;
    json_open_at(out, "annotations", '[');
    json_each (annotation, failure->annotations.json) {
        json_open(out, '{');
        add_clipped(call, out, "path", json_get_str(annotation, "path"));
        json_put(out, "line", json_get(annotation, "start_line"));
        json_put(out, "level", json_get(annotation, "annotation_level"));
        add_clipped(call, out, "message", json_get_str(annotation, "message"));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void describe(struct call *call, struct entry *entry)
{
    const struct check *check = &entry->failure->check;
    struct buf *out = entry->members = arena_buf(call->arena);
    json_put_cstr(out, "name", check->name);
    json_put_cstr(out, "conclusion", check->state.word);
    if (check->job_id)
        json_put_int(out, "job_id", check->job_id);
    if (check->run_id)
        json_put_int(out, "run_id", check->run_id);
    add_clipped(call, out, "description", str_of(check->description));
    json_put_cstr(out, "html_url", check->url);
    if (!check->job_id)
        add_report(call, out, entry->failure);
    const char *name = quoted(call->arena, str_of(check->name));
    entry->title = check->job_id ? arena_printf(call->arena, "== %s, job %s ==\n", name, var_int(call, check->job_id))
                                 : arena_printf(call->arena, "== %s ==\n", name);
}

static void add_outcome(struct call *call, struct entry *entry)
{
    const struct outcome *outcome = &entry->log.outcome;
    const char *note = entry->failure->why_no_log;
    if (outcome->error) {
        note = outcome->status == HTTP_STATUS_NOT_FOUND
                   ? outcome->error
                   : arena_printf(call->arena, "The log could not be read. %s", outcome->error);
    } else if (entry->is_read) {
        json_put_int(entry->members, "log_lines", entry->reader.lines);
        buf_add_cstr(reply_body(call), entry->title);
        buf_add(reply_body(call), buf_str(entry->excerpt));
        note = entry->is_clear ? NULL : "No line is a clear sign of failure, so the end of the log is shown.";
    }
    json_put_cstr(entry->members, "note", note);
}

/* Returns the base's verdict, or NULL where there is nothing to compare with. */
static const struct verdict *add_base(struct buf *out, const struct explanation *explanation)
{
    const struct ci_status *base = &explanation->base_ci;
    json_put_cstr(out, "base_error", explanation->base_outcome.error);
    if (!base->sha || str_is(str_of(base->sha), explanation->ci.sha) || base->verdict.count == 0)
        return NULL;
    json_put_cstr(out, "base_sha", base->sha);
    return &base->verdict;
}

static struct next report(struct call *call)
{
    struct explanation *explanation = STATE_OF(call, struct explanation);
    const struct failures *failures = &explanation->failures;
    const struct verdict *verdict = &explanation->ci.verdict;
    struct buf *out = reply_open(call);
    ci_target_add(out, &explanation->ci.target, explanation->ci.sha);
    json_put_cstr(out, "conclusion", verdict_conclusion(verdict));
    if (verdict->in[BUCKET_PENDING] > 0)
        json_put_size(out, "pending", verdict->in[BUCKET_PENDING]);
    verdict_add_gaps(out, verdict);
    const struct verdict *base = add_base(out, explanation);
    json_put_size(out, "total_count", failures->count);
    json_open_at(out, "failures", '[');
    for (struct entry *entry = explanation->entries; entry < explanation->entries + explanation->count; entry++) {
        add_outcome(call, entry);
        json_open(out, '{');
        json_add_raw(out, buf_str(entry->members));
        json_put_cstr(out, "on_base", base ? failure_state_in(call->arena, entry->failure, base) : NULL);
        json_close(out, '}');
    }
    json_close(out, ']');
    size_t rest = explanation->first + explanation->count;
    if (rest < failures->count)
        reply_next(call, NULL, &(struct cursor){rest});
    return reply_close(call);
}

/* Quotes one log at each turn of the loop. What it leaves of its share goes to the later ones. */
static struct next quote_logs(struct call *call)
{
    struct explanation *explanation = STATE_OF(call, struct explanation);
    if (explanation->unquoted == 0)
        return report(call);
    struct entry *entry = &explanation->entries[explanation->next_entry++];
    if (entry->is_read && !entry->alike) {
        size_t share = MAX(explanation->log_bytes / explanation->unquoted, (size_t)LAST_RESORT_BYTES);
        if (!arg(call, param_max_bytes.name))
            share = MIN(share, (size_t)USUAL_BYTES_PER_LOG);
        log_causes_write(entry->reader.context, share, entry->excerpt);
        explanation->log_bytes -= MIN(entry->excerpt->len, explanation->log_bytes);
        explanation->unquoted--;
    }
    return call_yield(call, quote_logs);
}

/* A job that fails like an earlier one only names it, and so takes no share of the budget. */
static struct next compare_logs(struct call *call)
{
    struct explanation *explanation = STATE_OF(call, struct explanation);
    for (struct entry *entry = explanation->entries; entry < explanation->entries + explanation->count; entry++) {
        entry->is_read = entry->reader.context && !entry->log.outcome.error;
        if (!entry->is_read)
            continue;
        log_reader_finish(&entry->reader);
        entry->is_clear = log_causes_finish(entry->reader.context);
        entry->excerpt = arena_buf(call->arena);
        for (const struct entry *other = explanation->entries; other < entry && !entry->alike; other++)
            if (other->is_read && log_causes_alike(other->reader.context, entry->reader.context))
                entry->alike = other;
        if (entry->alike)
            buf_printf(entry->excerpt, "Fails like %s.\n",
                       quoted(call->arena, str_of(entry->alike->failure->check.name)));
        else
            explanation->unquoted++;
        explanation->log_bytes -= MIN(entry->excerpt->len, explanation->log_bytes);
    }
    return quote_logs(call);
}

static bool on_log_data(void *reader, struct str bytes)
{
    return log_reader_feed(reader, bytes);
}

static void free_reader(void *reader)
{
    log_reader_free(reader);
}

static void read_log(struct call *call, struct entry *entry, struct log_signs *signs)
{
    static const struct sink sink = {.on_data = on_log_data};
    entry->reader =
        (struct log_reader){log_causes_add, log_causes_new(call->arena, signs, str_of(entry->failure->check.name))};
    arena_on_free(call->arena, free_reader, &entry->reader);
    entry->log = (struct job_log){entry->failure->check.job_id, &sink, &entry->reader, .run = entry->failure->run,
                                  .is_from_forge = true};
    call_read_job_log(call, &entry->log);
}

/* Takes as many failures as the budget can explain, and shares what their descriptions leave among their logs. */
static struct next read_logs(struct call *call)
{
    struct explanation *explanation = STATE_OF(call, struct explanation);
    const struct failures *failures = &explanation->failures;
    size_t budget = call_budget(call, call->engine->config->max_diff_bytes), used = ENVELOPE_BYTES, logs = 0;
    struct log_signs *signs = NULL;
    explanation->first = MIN((size_t)call->cursor.position, failures->count);
    explanation->entries = ARENA_ARRAY(call->arena, struct entry, failures->count - explanation->first + 1);
    for (; explanation->first + explanation->count < failures->count; explanation->count++) {
        struct entry *entry = &explanation->entries[explanation->count];
        entry->failure = &failures->items[explanation->first + explanation->count];
        describe(call, entry);
        bool has_log = entry->failure->check.job_id != 0;
        size_t cost = entry->members->len + strlen("{},") + BASE_BYTES +
                      (has_log || entry->failure->why_no_log ? NOTE_BYTES : 0) + (has_log ? strlen(entry->title) : 0);
        if (explanation->count > 0 &&
            (logs + has_log > MAX_LOGS || used + cost + (logs + has_log) * LEAST_BYTES_PER_LOG > budget))
            break;
        used += cost;
        if (has_log) {
            signs = logs++ > 0 ? signs : log_signs_new(call->arena);
            read_log(call, entry, signs);
        }
    }
    explanation->log_bytes = budget - MIN(used, budget);
    return done();
}

static struct next find_failures(struct call *call)
{
    struct explanation *explanation = STATE_OF(call, struct explanation);
    call_find_failures(call, &explanation->ci, &explanation->failures);
    return then(read_logs);
}

/* A pull request is compared with its base branch, and any other ref with the default branch. */
static struct next read_failures_and_base(struct call *call)
{
    struct explanation *explanation = STATE_OF(call, struct explanation);
    const struct ci_status *ci = &explanation->ci;
    call_spawn(call, find_failures, explanation, NULL);
    struct ci_target base = {.ref = json_get_cstr(ci->pull, "base"), .is_branch = true};
    if (ci->verdict.in[BUCKET_FAIL] > 0 && (ci->pull || ci->target.ref))
        call_read_ci_status(call_optional(call, &explanation->base_outcome), &base, &explanation->base_ci);
    return then(compare_logs);
}

static struct next judge_target(struct call *call)
{
    call_judge_arguments(call, DEFAULT_PULL_OR_REF, &CALL_STATE(call, struct explanation)->ci);
    return then(read_failures_and_base);
}

static const struct tool tools[] = {
    {
        .name = "explain_ci_failure",
        .summary = "Why CI failed on a pull request, ref or run: each failing job with the numbered log lines that "
                   "show the cause, likeliest first. Use before reading logs.",
        .keywords = "why failed broken red error build tests",
        .listed = true,
        .optional = PARAMS(&param_pull_index, &param_build_ref, &param_run_id, &param_max_bytes),
        .endpoint = ENDPOINT_JOB_LOG,
        .start = judge_target,
        .body_is_prose = true,
    },
};

const struct tool_group tools_explain = TOOL_GROUP("ci", tools);
