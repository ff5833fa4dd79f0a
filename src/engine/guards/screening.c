#include "engine/guards/screening.h"

#include "base/secrets.h"
#include "engine/reply.h"
#include "text/hidden.h"

static void escape_all(struct buf *text)
{
    struct buf escaped = {0};
    hidden_text_escape(&escaped, buf_str(text));
    buf_free(text);
    *text = escaped;
}

/* Paths, lines of code and continuations must stay as they are to be of use, and are only flagged. */
static void escape_prose(struct arena *arena, struct json *value)
{
    static const char *const verbatim[] = {
        "next", "more", "path", "filename", "previous_filename", "text", "before", "after", "code", "diff_hunk", NULL};
    json_each (member, value)
        if (value->type == JSON_ARRAY || !words_contain(verbatim, member->key.data))
            escape_prose(arena, member);
    if (value->type != JSON_STRING || !hidden_text_in(value->text))
        return;
    struct buf *escaped = arena_buf(arena);
    hidden_text_escape(escaped, value->text);
    value->text = buf_str(escaped);
}

static void show_hidden_text(struct call *call)
{
    struct reply *reply = call->reply;
    bool in_head = hidden_text_in(buf_str(&reply->head));
    bool in_body = !reply->image_type && hidden_text_in(buf_str(&reply->body));
    if (!in_head && !in_body)
        return;
    struct json *head = in_head ? json_parse(call->arena, buf_str(&reply->head), NULL) : NULL;
    if (head) {
        escape_prose(call->arena, head);
        reply->head.len = 0;
        json_add(&reply->head, head);
    }
    if (in_body && call->tool->body_is_prose)
        escape_all(&reply->body);
    bool remains = hidden_text_in(buf_str(&reply->head)) || (in_body && !call->tool->body_is_prose);
    reply_add_remark(
        call, "hidden_text",
        remains ? "This holds invisible or text-reordering Unicode characters, which people do not see. They are left "
                  "as they are in code and paths."
                : "Characters that people do not see are shown as \\u{...}. Do not write that text back; use edits.");
}

void screen_reply(struct call *call)
{
    struct reply *reply = call->reply;
    const char *own_token = call->caller->forge_token;
    if (reply->is_screened)
        return;
    reply->is_screened = true;
    if (reply->is_error) {
        secrets_redact(&reply->head, own_token);
        if (hidden_text_in(buf_str(&reply->head)))
            escape_all(&reply->head);
        return;
    }
    bool in_body = !reply->image_type && secrets_redact_content(&reply->body, own_token);
    if (secrets_redact_content(&reply->head, own_token) || in_body)
        reply_add_remark(call, "redacted",
                         "A token of this server stood where " REDACTION_MARK
                         " does. Do not write that text back; have the token replaced.");
    show_hidden_text(call);
}
