#include "engine/guards/secrets.h"

#include <inttypes.h>

#include "base/secrets.h"
#include "base/suggest.h"
#include "crypto/crypto.h"
#include "engine/fetch.h"
#include "engine/guards/confirmation.h"
#include "engine/policy.h"
#include "text/glob.h"
#include "text/lines.h"
#include "text/secret_formats.h"

#define MAX_ORIGINAL_BYTES (16 * MIB)

/* A secret that `replaced` holds too is not one that the write adds. */
static void scan_text(struct call *call, struct secret_scan *scan, struct str text, struct str replaced)
{
    if (secrets_in_content(text, call->caller->forge_token)) {
        call_fail(call, "%s",
                  policy_refusal(call, arena_printf(call->arena, "%s holds one of this server's tokens", scan->place)));
        return;
    }
    const struct json *allowed = call->engine->config->secret_paths;
    if (scan->has_found || (allowed && scan->path.len > 0 && glob_chooses(allowed, scan->path)))
        return;
    struct secret_match match = secret_format_find(text);
    while (match.kind && memmem(replaced.data, replaced.len, match.text.data, match.text.len))
        match = secret_format_find(str_skip(text, (size_t)(match.text.data - text.data) + match.text.len));
    if (!match.kind)
        return;
    scan->has_found = true;
    int64_t line = scan->lines_before + count_line_breaks(str_head(text, (size_t)(match.text.data - text.data))) + 1;
    const char *repository = call_repository(call);
    concern_is_confirmed(call,
                         arena_printf(call->arena, "Line %" PRId64 " of %s looks like %s, which would be written%s%s.",
                                      line, scan->place, match.kind, repository ? " to " : "",
                                      repository ? repository : ""),
                         "\"allowSecretsIn\" (FORGEJO_MCP_ALLOW_SECRETS_IN), for files at the paths that it lists");
}

void secret_scan_feed(struct call *call, struct secret_scan *scan, struct str bytes)
{
    struct buf *tail = scan->tail = scan->tail ? scan->tail : arena_buf(call->arena);
    buf_add(tail, bytes);
    scan_text(call, scan, buf_str(tail), STR(""));
    size_t done = tail->len - MIN(tail->len, SECRET_FORMAT_REACH);
    scan->lines_before += count_line_breaks(str_head(buf_str(tail), done));
    buf_drop(tail, done);
}

/* Returns whether the value holds the mark of a redaction. `path` is that of the file that the value belongs to. */
static bool scan_value(struct call *call, const struct json *value, const struct json *parent, const char *name,
                       struct str path)
{
    bool has_mark = false;
    size_t index = 0;
    path = json_get(value, "path") ? json_get_str(value, "path") : path;
    json_each (member, value) {
        const char *inner = value->type == JSON_ARRAY ? arena_printf(call->arena, "%s[%zu]", name, index++)
                            : *name                   ? arena_printf(call->arena, "%s.%s", name, member->key.data)
                                                      : member->key.data;
        /* These two only find a place, and are not written. */
        if (value->type == JSON_ARRAY || !words_contain(WORDS("old_text", "quote"), member->key.data))
            has_mark |= scan_value(call, member, value, inner, path);
    }
    if (value->type != JSON_STRING)
        return has_mark;
    struct buf decoded = {0};
    bool is_content = str_is(value->key, "content"), is_of_file = is_content || str_is(value->key, "new_text");
    bool is_encoded =
        is_content && str_is(json_get_str(parent, "encoding"), "base64") && base64_decode(&decoded, value->text);
    struct str text = is_encoded ? buf_str(&decoded) : value->text;
    struct secret_scan scan = {quoted(call->arena, str_of(name)), is_of_file ? path : STR("")};
    if (scan.path.len > 0)
        scan.place = arena_printf(call->arena, "%s (the file %s)", scan.place, quoted(call->arena, path));
    scan_text(call, &scan, text, json_get_str(parent, "old_text"));
    has_mark = str_contains(text, REDACTION_MARK);
    buf_free(&decoded);
    return has_mark;
}

bool guard_redaction(struct call *call, struct str original, struct str replacement)
{
    if (!str_contains(replacement, REDACTION_MARK) || !secrets_in_content(original, call->caller->forge_token) ||
        secrets_in_content(replacement, call->caller->forge_token))
        return true;
    call_fail(call, "%s",
              policy_refusal(call,
                             "the text has " REDACTION_MARK " where this server hid a token from you, and writing "
                             "it back would overwrite the token. Change only the part that you mean, with \"edits\""));
    return false;
}

struct overwrite {
    struct buf *original;
};

static bool keep_original(void *original, struct str bytes)
{
    buf_add(original, bytes);
    return ((struct buf *)original)->len < MAX_ORIGINAL_BYTES;
}

static struct next compare_with_original(struct call *call)
{
    guard_redaction(call, buf_str(STATE_OF(call, struct overwrite)->original), STR(REDACTION_MARK));
    return done();
}

/* What a PATCH changes can be read at the same path. Tools that find their target by other means, as those for files
 * and wiki pages do, call guard_redaction themselves. */
static struct next scan_arguments(struct call *call)
{
    static const struct sink sink = {.on_data = keep_original};
    enum endpoint_id id = call->tool->endpoint;
    bool has_mark = scan_value(call, call->args, NULL, "", STR(""));
    if (!has_mark || !id || endpoint_model(id)->method != HTTP_PATCH || arg(call, "edits") ||
        !request_has_variables(call, endpoint_model(id)))
        return done();
    struct buf *original = CALL_STATE(call, struct overwrite)->original = arena_buf(call->arena);
    call_fetch(call, &(struct request){id, .as_read = true, .sink = &sink, .context = original}, NULL);
    return then(compare_with_original);
}

void call_guard_secrets(struct call *call)
{
    call_spawn(call, scan_arguments, NULL, NULL);
}
