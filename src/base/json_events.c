#include "base/json_events.h"

#include <stdio.h>
#include <yajl/yajl_parse.h>

#define LONG_TOKEN (32 * KIB)

static bool fail(struct json_events *events, struct str cause)
{
    (void)snprintf(events->cause, sizeof events->cause, "%.*s", STR_ARG(cause));
    return false;
}

static int emit(struct json_events *events, enum json_type type, struct str text)
{
    events->stalled = 0;
    return events->handler->on_value(events->context, type, text);
}

static int on_null(void *events)
{
    return emit(events, JSON_NULL, STR("null"));
}

static int on_boolean(void *events, int truth)
{
    return emit(events, JSON_BOOL, truth ? STR("true") : STR("false"));
}

static int on_number(void *events, const char *literal, size_t len)
{
    return emit(events, JSON_NUMBER, (struct str){literal, len});
}

static int on_string(void *events, const unsigned char *text, size_t len)
{
    return emit(events, JSON_STRING, (struct str){(const char *)text, len});
}

static int open_container(struct json_events *events, enum json_type type)
{
    if (++events->depth > JSON_MAX_DEPTH)
        return fail(events, STR("nested more than 64 levels deep"));
    return emit(events, type, STR(""));
}

static int on_start_map(void *events)
{
    return open_container(events, JSON_OBJECT);
}

static int on_start_array(void *events)
{
    return open_container(events, JSON_ARRAY);
}

static int on_map_key(void *context, const unsigned char *key, size_t len)
{
    struct json_events *events = context;
    return events->handler->on_key(events->context, (struct str){(const char *)key, len});
}

static int on_end(void *context)
{
    struct json_events *events = context;
    events->depth--;
    return events->handler->on_close(events->context);
}

void json_events_init(struct json_events *events, const struct json_handler *handler, void *context, bool comments)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_start_map,
        .yajl_map_key = on_map_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_start_array,
        .yajl_end_array = on_end,
    };
    *events = (struct json_events){.handler = handler, .context = context};
    events->yajl = must(yajl_alloc(&callbacks, NULL, events));
    /* yajl's check lets overlong forms through; utf8_valid and the writer do it properly. */
    yajl_config(events->yajl, yajl_dont_validate_strings, 1);
    yajl_config(events->yajl, yajl_allow_comments, comments);
}

static bool check(struct json_events *events, yajl_status status)
{
    if (status != yajl_status_error)
        return status == yajl_status_ok;
    unsigned char *message = must(yajl_get_error(events->yajl, 0, NULL, 0));
    struct str cause = str_of((const char *)message);
    str_cut(&cause, ':');
    cause = str_trim(cause);
    str_take_suffix(&cause, ".");
    fail(events, str_is(cause, "premature EOF") ? STR("the text ends before the value does") : cause);
    yajl_free_error(events->yajl, message);
    return false;
}

static bool parse(struct json_events *events, struct str chunk)
{
    if (events->held.len > 0) {
        buf_add(&events->held, chunk);
        chunk = buf_str(&events->held);
        events->held.len = 0;
    }
    events->stalled += chunk.len;
    return chunk.len == 0 || check(events, yajl_parse(events->yajl, (const unsigned char *)chunk.data, chunk.len));
}

/* yajl holds a token whole, and the reply to a commit repeats each file in base64. A chunk can be left out when the
 * parser has read well into the same run of base64, where it cannot be within an escape. */
static bool can_leave_out(struct json_events *events, struct str chunk)
{
    size_t parsed = events->base64_run - MIN(events->base64_run, events->held.len);
    bool continues = events->stalled > LONG_TOKEN && events->handler->ignores_value && str_is_word(chunk, "+/");
    events->base64_run = continues ? events->base64_run + chunk.len : 0;
    return continues && parsed > strlen("uFFFF") && events->handler->ignores_value(events->context);
}

bool json_events_feed(struct json_events *events, struct str chunk)
{
    if (can_leave_out(events, chunk))
        return true;
    if (events->stalled + events->held.len > JSON_MAX_TOKEN)
        return fail(events, STR("a value is longer than 16 MiB"));
    /* yajl reads an unfinished token again with each chunk. Doubling the chunks keeps that linear. */
    if (events->held.len + chunk.len < events->stalled) {
        buf_add(&events->held, chunk);
        return true;
    }
    return parse(events, chunk);
}

bool json_events_finish(struct json_events *events, struct str chunk)
{
    /* yajl overlooks an unfinished string after the document, until a line break makes it invalid. */
    return parse(events, chunk) && check(events, yajl_complete_parse(events->yajl)) && parse(events, STR("\n"));
}

size_t json_events_offset(const struct json_events *events)
{
    return yajl_get_bytes_consumed(events->yajl);
}

void json_events_free(struct json_events *events)
{
    if (events->yajl)
        yajl_free(events->yajl);
    events->yajl = NULL;
    buf_free(&events->held);
}
