#include "ops/preview.h"

#include "base/json_write.h"
#include "engine/reply.h"
#include "text/grep.h"
#include "text/images.h"
#include "text/lines.h"
#include "text/log_quote.h"

enum { CONTEXT_LINES = 2 };

const struct param param_preview_grep = {"grep", PARAM_TEXT, "Regular expression", .max = 1000, .local = true};

struct preview {
    struct line_window *window;
    uint64_t bytes_seen;

    const char *image_type;
    struct buf *image;
    size_t image_limit;

    struct grep grep; /* has no pattern without the argument */
    enum grep_verdict verdict;
    struct buf *quoted;
    struct buf *after; /* the lines that follow the last match, until it is known whether they match too */
    int64_t matches, last_quoted, next_line;
    bool is_finished;
};

static void quote_line(struct preview *preview, int64_t number, struct str line, const struct pattern_match *match)
{
    str_take_suffix(&line, "\n");
    log_add_number(preview->quoted, preview->last_quoted, number, match != NULL);
    log_add_clipped(preview->quoted, line, match ? match->column : 0, LOG_QUOTE_WIDTH);
    buf_add_char(preview->quoted, '\n');
    preview->last_quoted = number;
}

/* Quotes those of the lines, which start at `number`, that are new and come before line `end`. */
static void quote_context(struct preview *preview, struct str lines, int64_t number, int64_t end)
{
    for (; lines.len > 0 && number < end; number++) {
        struct str line = take_line(&lines);
        if (number > preview->last_quoted)
            quote_line(preview, number, line, NULL);
    }
}

static void on_match(void *context, const struct grep_match *match)
{
    struct preview *preview = context;
    const struct line_range *range = &preview->window->range;
    preview->is_finished |= range->end_line > 0 && match->number > range->end_line;
    if (preview->is_finished || match->number < range->start_line)
        return;
    quote_context(preview, buf_str(preview->after), preview->last_quoted + 1, match->number);
    preview->after->len = 0;
    size_t before = preview->quoted->len;
    quote_context(preview, match->before, match->number - count_line_breaks(match->before), match->number);
    quote_line(preview, match->number, match->found.line, &match->found);
    if (preview->matches > 0 && preview->quoted->len + CONTEXT_LINES * (size_t)LOG_QUOTE_WIDTH > range->budget) {
        preview->quoted->len = before;
        preview->next_line = match->number;
        preview->is_finished = true;
        return;
    }
    preview->matches++;
    buf_add(preview->after, match->after);
}

struct preview *preview_new(struct call *call)
{
    size_t asked = (size_t)arg_int(call, param_max_bytes.name);
    struct preview *preview =
        ARENA_MAKE(call->arena, struct preview, call_line_window(call), .image = &call->reply->body,
                   .image_limit = asked ? MIN(asked, PREVIEW_MAX_IMAGE) : PREVIEW_MAX_IMAGE);
    preview->image->len = 0;
    if (!arg(call, param_preview_grep.name))
        return preview;
    const char *error = NULL;
    struct pattern *pattern =
        pattern_new(call->arena, arg_str(call, param_preview_grep.name), PATTERN_REGEX | PATTERN_IGNORE_CASE, &error);
    if (!pattern)
        call_fail(call, "grep is not a valid regular expression: %s. For plain text, begin it with \\Q.", error);
    preview->grep = (struct grep){pattern, CONTEXT_LINES, on_match, preview, arena_buf(call->arena)};
    preview->quoted = arena_buf(call->arena);
    preview->after = arena_buf(call->arena);
    return preview;
}

static bool take_verdict(struct preview *preview, enum grep_verdict verdict)
{
    preview->verdict = preview->is_finished ? GREP_SEARCHED : verdict;
    preview->is_finished |= verdict != GREP_SEARCHED && verdict != GREP_PAUSED;
    return !preview->is_finished;
}

bool preview_is_behind(const struct preview *preview)
{
    return preview->verdict == GREP_PAUSED;
}

bool preview_resume(struct preview *preview)
{
    return take_verdict(preview, grep_resume(&preview->grep));
}

void preview_end(struct preview *preview)
{
    if (preview->grep.pattern && !preview->image_type && !preview->is_finished)
        take_verdict(preview, grep_feed(&preview->grep, STR(""), true));
}

bool preview_feed(struct preview *preview, struct str bytes)
{
    if (preview->bytes_seen == 0)
        preview->image_type = image_type(bytes);
    preview->bytes_seen += bytes.len;
    if (preview->image_type && preview->bytes_seen <= preview->image_limit)
        buf_add(preview->image, bytes);
    if (preview->image_type)
        return preview->bytes_seen <= preview->image_limit;
    if (!preview->grep.pattern)
        return line_window_feed(preview->window, bytes);
    return take_verdict(preview, grep_feed(&preview->grep, bytes, false));
}

static struct next reply_image(struct call *call, const struct preview *preview)
{
    struct buf *out = &call->reply->head;
    json_put_cstr(out, "media_type", preview->image_type);
    if (preview->bytes_seen <= preview->image_limit) {
        reply_body(call);
        call->reply->image_type = preview->image_type;
    } else {
        preview->image->len = 0;
        json_put_flag(out, "binary", true);
        json_put_cstr(out, "note",
                      "This image is too large to show: the limit is 3 MiB, or max_bytes if that is less.");
    }
    return reply_close(call);
}

static struct next reply_matches(struct call *call, struct preview *preview)
{
    struct buf *out = &call->reply->head;
    enum grep_verdict verdict = preview->verdict;
    if (verdict == GREP_TOO_COSTLY)
        return call_fail(call, "grep takes too long on this file: simplify it.");
    if (verdict == GREP_LINE_TOO_LONG)
        return call_fail(call, "This file has a line of more than 16 MiB, which cannot be searched.");
    json_put_flag(out, "binary", verdict == GREP_BINARY);
    if (verdict == GREP_BINARY)
        return reply_close(call);
    quote_context(preview, buf_str(preview->after), preview->last_quoted + 1, INT64_MAX);
    json_put_int(out, "matches", preview->matches);
    if (preview->matches == 0)
        json_put_cstr(out, "note", pattern_advice(arg_str(call, param_preview_grep.name), PATTERN_REGEX));
    reply_add_text(call, buf_str(preview->quoted));
    if (preview->next_line) {
        struct json *changes = json_new(call->arena, JSON_OBJECT);
        json_set(changes, param_start_line.name, json_new_int(call->arena, preview->next_line));
        reply_next(call, changes, &(struct cursor){0});
    }
    return reply_close(call);
}

struct next reply_preview(struct call *call, struct preview *preview)
{
    if (preview->image_type)
        return reply_image(call, preview);
    return preview->grep.pattern ? reply_matches(call, preview) : reply_lines(call, preview->window, NULL);
}
