/* explain_ci_failure: what failed, and the lines of each log that show why. */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/ci_failures.h"
#include "ops/rows.h"
#include "text/log_causes.h"
#include "text/log_quote.h"
#include "tools/catalog.h"

enum {
    USUAL_BYTES_PER_LOG = 4000,
    LEAST_BYTES_PER_LOG = 2500, /* rather than go below this, the rest is left for the next call */
    LAST_RESORT_BYTES = 600,    /* for the first log, whatever the budget */
    MAX_LOGS = 10,
    DESCRIPTION_WIDTH = 300,
    ENVELOPE_BYTES = 400,
    NOTE_BYTES = 300,
};

/* One failure in the reply. */
struct entry {
    const struct failure *failure;
    struct buf *members;
    const char *title;
    struct log_reader reader; /* its context is the causes; unused without a log */
    struct response response;
    bool is_read, is_clear;
    const struct entry *alike; /* an earlier one whose excerpt explains this one too, or NULL */
    struct buf *excerpt;
};

struct explanation {
    struct failures failures;
    size_t first, count; /* of the failures, in this reply */
    struct entry *entries;
    size_t log_bytes, unquoted; /* what is left for the logs that are still to be quoted, and their number */
    size_t next_entry;          /* to be quoted */
};

static void describe(struct call *call, struct entry *entry)
{
    const struct json *check = entry->failure->check;
    struct buf *out = entry->members = arena_buf(call->arena), *description = arena_buf(call->arena);
    log_add_clipped(description, json_get_str(check, "description"), 0, DESCRIPTION_WIDTH);
    json_put_str(out, "name", json_get_str(check, "name"));
    json_put_cstr(out, "conclusion", state_word(check));
    row_put(out, check, WORDS("job_id", "run_id"));
    json_put_str(out, "description", buf_str(description));
    json_put_str(out, "html_url", json_get_str(check, "html_url"));
    const char *name = quoted(call->arena, json_get_str(check, "name")), *job_id = json_get_cstr(check, "job_id");
    entry->title = job_id ? arena_printf(call->arena, "== %s, job %s ==\n", name, job_id)
                          : arena_printf(call->arena, "== %s ==\n", name);
}

static void add_outcome(struct call *call, struct entry *entry)
{
    const struct outcome *outcome = &entry->response.outcome;
    const char *note = entry->failure->why_no_log;
    if (outcome->error) {
        /* A page that the user may not see is either not found, or the sign-in page in its place. */
        bool is_page = entry->failure->log.endpoint == ENDPOINT_PAGE_LOG;
        bool is_refusal = outcome->status == HTTP_STATUS_NOT_FOUND ||
                          (is_page && outcome->status == HTTP_STATUS_OK && entry->reader.lines == 0);
        if (!is_refusal)
            note = arena_printf(call->arena, "The log could not be read. %s", outcome->error);
    } else if (entry->is_read) {
        json_put_int(entry->members, "log_lines", entry->reader.lines);
        buf_add_cstr(reply_body(call), entry->title);
        buf_add(reply_body(call), buf_str(entry->excerpt));
        note = entry->is_clear ? NULL : "No line is a clear sign of failure, so the end of the log is shown.";
    }
    json_put_cstr(entry->members, "note", note);
}

static struct next report(struct call *call)
{
    struct explanation *explanation = STATE_OF(call, struct explanation);
    const struct failures *failures = &explanation->failures;
    const struct verdict *verdict = &failures->ci.verdict;
    struct buf *out = reply_open(call);
    ci_target_add(out, &failures->target, failures->ci.sha);
    json_put_cstr(out, "conclusion", verdict_conclusion(verdict));
    if (verdict->in[BUCKET_PENDING] > 0)
        json_put_size(out, "pending", verdict->in[BUCKET_PENDING]);
    json_put_size(out, "total_count", failures->count);
    json_open_at(out, "failures", '[');
    for (struct entry *entry = explanation->entries; entry < explanation->entries + explanation->count; entry++) {
        add_outcome(call, entry);
        json_open(out, '{');
        json_add_raw(out, buf_str(entry->members));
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
        entry->is_read = entry->reader.context && !entry->response.outcome.error;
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
                       quoted(call->arena, json_get_str(entry->alike->failure->check, "name")));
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
    entry->reader = (struct log_reader){
        log_causes_add, log_causes_new(call->arena, signs, json_get_str(entry->failure->check, "name"))};
    arena_on_free(call->arena, free_reader, &entry->reader);
    struct request request = entry->failure->log;
    request.sink = &sink;
    request.context = &entry->reader;
    request.optional = true;
    call_fetch(call, &request, &entry->response);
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
        bool has_log = entry->failure->log.endpoint != ENDPOINT_NONE;
        size_t cost = entry->members->len + strlen("{},") + (entry->failure->why_no_log ? NOTE_BYTES : 0) +
                      (has_log ? strlen(entry->title) : 0);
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
    return then(compare_logs);
}

static struct next find_failures(struct call *call)
{
    call_find_failures(call, &CALL_STATE(call, struct explanation)->failures);
    return then(read_logs);
}

static const struct tool tools[] = {
    {
        .name = "explain_ci_failure",
        .summary = "Why CI failed on a pull request, ref or run: each failing job with the numbered log lines that "
                   "show the cause, likeliest first. Use before reading logs.",
        .listed = true,
        .optional = PARAMS(&param_pull_index, &param_build_ref, &param_run_id, &param_max_bytes),
        .endpoint = ENDPOINT_JOB_LOG,
        .start = find_failures,
    },
};

const struct tool_group tools_explain = TOOL_GROUP("ci", tools);
