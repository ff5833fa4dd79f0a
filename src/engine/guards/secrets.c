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
#define SLICE_BYTES (256 * KIB)
/* Pieces overlap by this much. It is more than SECRET_FORMAT_REACH, since a forge's OAuth token is longer than that. */
#define OVERLAP_BYTES (4 * KIB)
/* Each secret that is found costs one search of the replaced text. Past this, a secret counts as one that is added. */
#define MAX_COMPARED_BYTES (16 * MIB)

static bool was_there_before(struct secret_scan *scan, struct str secret)
{
    scan->compared += scan->replaced.len;
    return scan->replaced.len > 0 && scan->compared <= MAX_COMPARED_BYTES &&
           memmem(scan->replaced.data, scan->replaced.len, secret.data, secret.len);
}

static void scan_text(struct call *call, struct secret_scan *scan, struct str text)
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
    while (match.kind && was_there_before(scan, match.text))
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
    scan_text(call, scan, buf_str(tail));
    size_t done = tail->len - MIN(tail->len, OVERLAP_BYTES);
    scan->lines_before += count_line_breaks(str_head(buf_str(tail), done));
    buf_drop(tail, done);
}

/* A string among the arguments. */
struct argument {
    struct argument *next;
    struct secret_scan scan;
    struct str unread;
    bool is_base64;
};

struct inspection {
    struct argument *first, **end; /* those that have yet to be scanned */
    struct buf *tail, *decoded;    /* serve each argument in turn */
    bool has_mark;                 /* of a redaction */
    struct buf *original;
};

/* `path` is that of the file that the value belongs to. */
static void collect(struct call *call, const struct json *value, const struct json *parent, const char *name,
                    struct str path)
{
    size_t index = 0;
    path = json_get(value, "path") ? json_get_str(value, "path") : path;
    json_each (member, value) {
        const char *inner = value->type == JSON_ARRAY ? arena_printf(call->arena, "%s[%zu]", name, index++)
                            : *name                   ? arena_printf(call->arena, "%s.%s", name, member->key.data)
                                                      : member->key.data;
        /* These two only find a place, and are not written. */
        if (value->type == JSON_ARRAY || !words_contain(WORDS("old_text", "quote"), member->key.data))
            collect(call, member, value, inner, path);
    }
    if (value->type != JSON_STRING)
        return;
    struct inspection *inspection = STATE_OF(call, struct inspection);
    bool is_content = str_is(value->key, "content"), is_of_file = is_content || str_is(value->key, "new_text");
    struct secret_scan scan = {quoted(call->arena, str_of(name)), is_of_file ? path : STR(""), inspection->tail,
                               .replaced = json_get_str(parent, "old_text")};
    if (scan.path.len > 0)
        scan.place = arena_printf(call->arena, "%s (the file %s)", scan.place, quoted(call->arena, path));
    *inspection->end = ARENA_MAKE(call->arena, struct argument, NULL, scan, value->text,
                                  is_content && str_is(json_get_str(parent, "encoding"), "base64"));
    inspection->end = &(*inspection->end)->next;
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

static bool keep_original(void *original, struct str bytes)
{
    buf_add(original, bytes);
    return ((struct buf *)original)->len < MAX_ORIGINAL_BYTES;
}

static struct next compare_with_original(struct call *call)
{
    guard_redaction(call, buf_str(STATE_OF(call, struct inspection)->original), STR(REDACTION_MARK));
    return done();
}

/* What a PATCH changes can be read at the same path. Tools that find their target by other means, as those for files
 * and wiki pages do, call guard_redaction themselves. */
static struct next read_original(struct call *call)
{
    static const struct sink sink = {.on_data = keep_original};
    struct inspection *inspection = STATE_OF(call, struct inspection);
    enum endpoint_id id = call->tool->endpoint;
    if (!inspection->has_mark || !id || endpoint_model(id)->method != HTTP_PATCH || arg(call, "edits") ||
        !request_has_variables(call, endpoint_model(id)))
        return done();
    inspection->original = arena_buf(call->arena);
    call_fetch(call, &(struct request){id, .as_read = true, .sink = &sink, .context = inspection->original}, NULL);
    return then(compare_with_original);
}

static struct next scan_slice(struct call *call)
{
    struct inspection *inspection = STATE_OF(call, struct inspection);
    for (size_t room = SLICE_BYTES; inspection->first;) {
        struct argument *argument = inspection->first;
        if (room == 0)
            return call_yield(call, scan_slice);
        if (argument->is_base64 && base64_decode(inspection->decoded, argument->unread))
            argument->unread = buf_str(inspection->decoded);
        argument->is_base64 = false;
        struct str slice = str_head(argument->unread, room);
        secret_scan_feed(call, &argument->scan, slice);
        inspection->has_mark |= str_contains(str_head(argument->unread, room + strlen(REDACTION_MARK)), REDACTION_MARK);
        argument->unread = str_skip(argument->unread, slice.len);
        room -= slice.len;
        if (argument->unread.len == 0) {
            inspection->first = argument->next;
            inspection->tail->len = 0;
            buf_free(inspection->decoded);
        }
    }
    return then(read_original);
}

static struct next collect_arguments(struct call *call)
{
    struct inspection *inspection = CALL_STATE(call, struct inspection);
    *inspection = (struct inspection){NULL, &inspection->first, arena_buf(call->arena), arena_buf(call->arena)};
    collect(call, call->args, NULL, "", STR(""));
    return then(scan_slice);
}

void call_guard_secrets(struct call *call)
{
    call_spawn(call, collect_arguments, NULL, NULL);
}
