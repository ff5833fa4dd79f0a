/* get_action_job_logs: the end of a job's log, the lines from some point on, or the lines that match. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "ops/job_log.h"
#include "ops/runs.h"
#include "text/log_grep.h"
#include "text/log_window.h"
#include "tools/catalog.h"

#define MAX_CHARS (5 * MIB)

static const struct param param_max_chars = {"max_chars", PARAM_INTEGER, .fallback = "20000", .local = true};
static const struct param param_offset = {"offset", PARAM_INTEGER, "Line to start at", .local = true};
static const struct param param_grep = {"grep", PARAM_TEXT, "Regular expression, any letter case", .max = 1000,
                                        .local = true};
static const struct param param_context = {"context",         PARAM_INTEGER, .fallback = "2", .max = LOG_MAX_CONTEXT,
                                           .from_zero = true, .local = true};

struct log_read {
    struct call *call;
    struct job_log log;
    step *report;
    /* One of these three, the last two through the reader. */
    struct log_tail tail;
    struct log_range range;
    struct log_grep *grep;
    struct log_reader reader;
    bool stopped;
    struct deferred catching_up; /* while a slow pattern has a backlog */
};

static void free_log_read(void *context)
{
    struct log_read *read = context;
    log_tail_free(&read->tail);
    log_reader_free(&read->reader);
    deferred_cancel(&read->catching_up);
}

static size_t budget_of(const struct call *call)
{
    return MIN(MAX((size_t)arg_int(call, param_max_chars.name), (size_t)LOG_LEAST_BUDGET), MAX_CHARS);
}

static struct buf *open_header(struct call *call, int64_t first_line, int64_t last_line)
{
    struct buf *out = reply_open(call);
    json_put(out, "job_id", arg(call, param_job_id.name));
    if (last_line > 0) {
        json_put_int(out, "start_line", first_line);
        json_put_int(out, "end_line", last_line);
    }
    return out;
}

/* With line 0 the log is read from its end, up to `position`. */
static void add_next(struct call *call, int64_t line, int64_t position)
{
    struct json *changes = json_new(call->arena, JSON_OBJECT);
    json_set(changes, param_offset.name, line ? json_new_int(call->arena, line) : json_new(call->arena, JSON_NULL));
    reply_next(call, changes, &(struct cursor){(uint64_t)position});
}

static struct next report_tail(struct call *call)
{
    struct log_read *read = STATE_OF(call, struct log_read);
    struct log_stretch stretch = log_tail_finish(&read->tail, reply_body(call));
    struct buf *out = open_header(call, stretch.first_line, stretch.last_line);
    if (stretch.start > 0) {
        json_put_int(out, "earlier_bytes", stretch.start);
        add_next(call, 0, stretch.start);
    }
    return reply_close(call);
}

static struct next report_range(struct call *call)
{
    struct log_read *read = STATE_OF(call, struct log_read);
    const struct log_range *range = &read->range;
    if (!read->stopped)
        log_reader_finish(&read->reader);
    struct buf *out = open_header(call, range->from_line, range->last_line);
    if (range->next_line > 0)
        add_next(call, range->next_line, (int64_t)range->next_byte);
    else
        json_put_int(out, "total_lines", read->reader.lines);
    return reply_close(call);
}

static struct next report_grep(struct call *call)
{
    struct log_read *read = STATE_OF(call, struct log_read);
    struct log_grep *grep = read->grep;
    deferred_cancel(&read->catching_up);
    if (!read->stopped)
        log_reader_finish(&read->reader);
    read->stopped = true;
    if (log_grep_is_behind(grep) && log_grep_resume(grep))
        return call_yield(call, report_grep);
    if (grep->gave_up_at > 0)
        return call_fail(call, "grep %s takes too long on line %" PRId64 " of the log: simplify it.",
                         quoted(call->arena, arg_str(call, param_grep.name)), grep->gave_up_at);
    struct buf *out = open_header(call, 0, 0);
    json_put_int(out, "matches", grep->matches);
    if (read->reader.long_lines > 0)
        json_put_cstr(out, "note", "Lines over 256 KiB were searched in pieces: a match across two would be missed.");
    else if (grep->matches == 0)
        json_put_cstr(out, "note", pattern_advice(arg_str(call, param_grep.name), PATTERN_REGEX));
    if (grep->next_line > 0)
        add_next(call, grep->next_line, 0);
    else
        json_put_int(out, "total_lines", read->reader.lines);
    return reply_close(call);
}

static struct next report(struct call *call)
{
    struct log_read *read = STATE_OF(call, struct log_read);
    return read->log.outcome.error ? call_fail_with(call, &read->log.outcome) : read->report(call);
}

static bool on_tail_head(void *context, const struct http_response *response)
{
    struct log_read *read = context;
    struct str range = http_header(&response->headers, "content-range");
    if (response->status != HTTP_STATUS_PARTIAL_CONTENT ||
        (str_take_prefix(&range, "bytes ") && str_to_int(str_cut(&range, '-'), &read->tail.start) &&
         (read->tail.end == 0 || read->tail.start < read->tail.end)))
        return true;
    call_fail(read->call,
              "The forge sent a part of the log without saying rightly which. Read it with offset or grep.");
    return false;
}

static bool on_tail_data(void *context, struct str bytes)
{
    return log_tail_feed(&((struct log_read *)context)->tail, bytes);
}

static void catch_up(void *context)
{
    struct log_read *read = context;
    read->stopped = !log_grep_resume(read->grep);
    if (log_grep_is_behind(read->grep))
        loop_yield(&read->catching_up, catch_up, read);
    else
        fetch_pause(read->log.fetch, false);
}

static bool on_lines_data(void *context, struct str bytes)
{
    struct log_read *read = context;
    read->stopped = read->stopped || !log_reader_feed(&read->reader, bytes);
    if (read->grep && log_grep_is_behind(read->grep)) {
        fetch_pause(read->log.fetch, true);
        loop_yield(&read->catching_up, catch_up, read);
    }
    return !read->stopped;
}

static void choose_tail(struct call *call, struct log_read *read)
{
    static const struct sink sink = {on_tail_head, on_tail_data};
    int64_t end = (int64_t)call->cursor.position, span = (int64_t)log_tail_span(budget_of(call));
    read->tail = (struct log_tail){budget_of(call), .end = end};
    read->log.sink = &sink;
    read->log.range =
        end ? arena_printf(call->arena, "Range: bytes=%" PRId64 "-%" PRId64 "\r\n", MAX(end - span, 0), end - 1)
            : arena_printf(call->arena, "Range: bytes=-%" PRId64 "\r\n", span);
    read->report = report_tail;
}

static void choose_range(struct call *call, struct log_read *read)
{
    read->range = (struct log_range){arg_int(call, param_offset.name), (size_t)call->cursor.position, budget_of(call),
                                     reply_body(call)};
    read->reader = (struct log_reader){log_range_add, &read->range};
    read->report = report_range;
}

/* Returns what is wrong with the pattern, or NULL. */
static const char *choose_grep(struct call *call, struct log_read *read)
{
    const char *error = NULL;
    struct pattern *pattern = log_grep_pattern(call->arena, arg_str(call, param_grep.name), &error);
    read->grep = ARENA_NEW(call->arena, struct log_grep);
    *read->grep = (struct log_grep){pattern, arg_int(call, param_offset.name), arg_int(call, param_context.name),
                                    budget_of(call), reply_body(call)};
    read->grep->backlog = arena_buf(call->arena);
    read->reader = (struct log_reader){log_grep_add, read->grep};
    read->report = report_grep;
    return error;
}

static struct next read_log(struct call *call)
{
    static const struct sink lines_sink = {.on_data = on_lines_data};
    struct log_read *read = CALL_STATE(call, struct log_read);
    arena_on_free(call->arena, free_log_read, read);
    read->call = call;
    read->log = (struct job_log){arg_int(call, param_job_id.name), &lines_sink, read};
    const char *error = NULL;
    if (arg(call, param_grep.name))
        error = choose_grep(call, read);
    else if (arg(call, param_offset.name))
        choose_range(call, read);
    else
        choose_tail(call, read);
    if (error)
        return call_fail(call, "grep is not a valid regular expression: %s. For plain text, begin it with \\Q.", error);
    call_read_job_log(call, &read->log);
    return then(report);
}

static const struct tool tools[] = {
    {
        .name = "get_action_job_logs",
        .summary = "Read a CI job's log: its end, from a line on, or the lines that match grep.",
        .keywords = "ci output console build",
        .listed = true,
        .required = PARAMS(&param_job_id),
        .optional = PARAMS(&param_max_chars, &param_offset, &param_grep, &param_context),
        .endpoint = ENDPOINT_JOB_LOG,
        .start = read_log,
        .body_is_prose = true,
    },
};

const struct tool_group tools_logs = TOOL_GROUP("ci", tools);
