#include "text/step_log.h"

#include "crypto/crypto.h"

enum { ENTRY_DEPTH = 2 };

static bool on_value(void *context, enum json_type type, struct str text)
{
    struct step_log *log = context;
    if (log->depth == 0 && type != JSON_ARRAY && type != JSON_NULL) {
        log->error = "it is no list";
    } else if (type == JSON_ARRAY || type == JSON_OBJECT) {
        log->is_output |= ++log->depth == ENTRY_DEPTH;
    } else if (log->depth == ENTRY_DEPTH && log->key == STEP_LOG_TYPE) {
        log->is_output = str_is(text, "0") || str_is(text, "1");
    } else if (log->depth == ENTRY_DEPTH && log->key == STEP_LOG_DATA && type == JSON_STRING && text.len > 0 &&
               !base64_decode(&log->text, text)) {
        log->error = "a line is not in base64";
    }
    return !log->error;
}

static bool on_key(void *context, struct str key)
{
    struct step_log *log = context;
    log->key = str_is(key, "data") ? STEP_LOG_DATA : str_is(key, "type") ? STEP_LOG_TYPE : STEP_LOG_OTHER;
    return true;
}

static bool on_close(void *context)
{
    struct step_log *log = context;
    if (log->depth-- != ENTRY_DEPTH)
        return true;
    if (!log->is_output)
        log->text.len = log->line_start;
    else if (!str_ends(str_skip(buf_str(&log->text), log->line_start), "\n"))
        buf_add_char(&log->text, '\n');
    log->line_start = log->text.len;
    return true;
}

void step_log_init(struct step_log *log)
{
    static const struct json_handler handler = {on_value, on_key, on_close};
    json_events_init(&log->events, &handler, log, false);
}

bool step_log_feed(struct step_log *log, struct str chunk, bool is_last)
{
    if (!(is_last ? json_events_finish(&log->events, chunk) : json_events_feed(&log->events, chunk))) {
        log->error = log->error ? log->error : log->events.cause;
        return false;
    }
    if (log->line_start > 0) {
        log->stopped = !log->on_text(log->context, str_head(buf_str(&log->text), log->line_start));
        buf_drop(&log->text, log->line_start);
        log->line_start = 0;
    }
    return !log->stopped;
}

void step_log_free(struct step_log *log)
{
    json_events_free(&log->events);
    buf_free(&log->text);
}
