#include "forge/errors.h"

#include <inttypes.h>

#include "base/utf8.h"

enum { MAX_COMPLAINT = 600 };

static const char unknown_outcome[] =
    " The outcome is unknown: the change may have been made. Read the current state to check "
    "before trying again.";

static const char *site(struct arena *arena, const struct forge_attempt *attempt)
{
    const struct connection *connection = attempt->forge->connection;
    return arena_printf(arena, "%s (connection \"%s\")", url_text(arena, &connection->base), connection->name);
}

const char *forge_explain_network(struct arena *arena, const struct forge_attempt *attempt,
                                  const struct net_failure *failure)
{
    const char *kind = failure->fault == NET_CERTIFICATE ? "Certificate error"
                       : failure->fault == NET_REDIRECT  ? "Refused"
                                                         : "Network error";
    bool retryable = failure->fault == NET_RESET || failure->fault == NET_TIMEOUT;
    const char *advice = attempt->is_write ? (failure->request_sent ? unknown_outcome : " Nothing was changed.")
                         : retryable       ? " Try again."
                         : failure->fault == NET_DNS || failure->fault == NET_CONNECT
                             ? " Check the base URL and that the forge is up."
                             : "";
    return arena_printf(arena, "%s at %s: %s.%s%s", kind, site(arena, attempt), failure->text,
                        attempt->precedes_writes ? " Nothing was changed." : "", advice);
}

static void add_complaint(struct buf *out, struct str text)
{
    text = str_trim(text);
    str_take_suffix(&text, ".");
    bool says_nothing =
        text.len == 0 || str_is(text, "The target couldn't be found") || str_is_nocase(text, "not found");
    if (!says_nothing && !(out->len > 0 && memmem(out->data, out->len, text.data, text.len)))
        buf_join(out, "; ", text);
}

const char *forge_message(struct arena *arena, struct str body)
{
    struct buf *out = arena_buf(arena);
    const struct json *json = json_parse(arena, body, NULL);
    body = str_trim(body);
    if (!json && !str_starts(body, "<") && !str_starts(body, "{"))
        add_complaint(out, body);
    add_complaint(out, json_get_str(json, "message"));
    add_complaint(out, json_get_str(json, "error"));
    json_each (error, json_is(json, JSON_ARRAY) ? json : json_get(json, "errors"))
        add_complaint(out, error->type == JSON_OBJECT ? json_get_str(error, "message") : json_text(error));
    if (out->len > MAX_COMPLAINT) {
        /* Cut between words, so that no part of a secret is left for redaction to miss. */
        struct str kept = utf8_head(buf_str(out), MAX_COMPLAINT);
        const char *space = memrchr(kept.data, ' ', kept.len);
        out->len = space ? (size_t)(space - kept.data) : 0;
        buf_add_cstr(out, " ...");
    }
    return buf_cstr(out);
}

enum cause forge_cause(const char *message)
{
    /* A message may quote a name, such as that of a branch, so no phrase is a single ordinary word. */
    static const struct {
        const char *phrase;
        enum cause cause;
    } phrases[] = {
        {"required scope", CAUSE_MISSING_SCOPE},
        {"token scope is limited", CAUSE_MISSING_SCOPE},
        {"insufficient_scope", CAUSE_MISSING_SCOPE},
        {"user does not exist", CAUSE_NO_SUCH_USER},
        {"collaborator with admin write", CAUSE_NEEDS_ADMIN},
        {"should be the owner of the repo", CAUSE_NEEDS_ADMIN},
        {"can not delete default", CAUSE_DEFAULT_BRANCH},
        {"secondary rate limit", CAUSE_SECONDARY_RATE_LIMIT},
        {"sha does not match", CAUSE_STALE_FILE},
        {"try again later", CAUSE_MERGE_LATER},
    };
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strstr(message, phrases[i].phrase))
            return phrases[i].cause;
    return CAUSE_OTHER;
}

static const char *advice_for(struct arena *arena, const struct forge_attempt *attempt, int status,
                              const char *complaint, int64_t retry_after)
{
    if (status == HTTP_STATUS_UNAUTHORIZED || (status == HTTP_STATUS_FORBIDDEN && !attempt->has_token))
        return attempt->has_token ? " The token is wrong, expired or revoked: configure a new one."
                                  : " This needs a token, and the connection has none.";
    if (status == HTTP_STATUS_TOO_MANY_REQUESTS || (status == HTTP_STATUS_FORBIDDEN && retry_after >= 0))
        return retry_after >= 0
                   ? arena_printf(arena, " The rate limit is reached: try again in %" PRId64 " s.", retry_after)
                   : " The rate limit is reached: try again later.";
    if (forge_cause(complaint) == CAUSE_DEFAULT_BRANCH)
        return " Nothing was changed.";
    if (status == HTTP_STATUS_FORBIDDEN)
        return forge_cause(complaint) == CAUSE_MISSING_SCOPE ? " Make a token that has that scope."
                                                             : " The token or its user lacks the permission for this.";
    if (status == HTTP_STATUS_LOCKED)
        return " The repository is archived, or the conversation is locked.";
    if (status < HTTP_STATUS_INTERNAL_SERVER_ERROR)
        return "";
    if (attempt->is_write)
        return unknown_outcome;
    return status == HTTP_STATUS_INTERNAL_SERVER_ERROR
               ? " The forge also answers so when an argument names something that does not exist."
               : " The forge or its proxy is unavailable: try again later.";
}

const char *forge_explain_status(struct arena *arena, const struct forge_attempt *attempt, int status, struct str body,
                                 int64_t retry_after)
{
    const char *complaint = forge_message(arena, body), *colon = *complaint ? ": " : "";
    if (status == HTTP_STATUS_NOT_FOUND &&
        (str_starts(body, "404 page not found") || str_starts(str_trim(body), "<") || str_starts(body, "Not found.")))
        return arena_printf(
            arena,
            "%s has no such API route (HTTP 404). Check the base URL, or the server may be too old for this tool.",
            site(arena, attempt));
    if (status == HTTP_STATUS_NOT_FOUND && attempt->repository)
        return arena_printf(arena, "Not found in %s: %s%s%s. Check that it exists, and that the token may use it.",
                            attempt->repository, attempt->subject ? attempt->subject : "what was asked for", colon,
                            complaint);
    if (status == HTTP_STATUS_NOT_FOUND && attempt->subject)
        return arena_printf(arena, "Not found at %s: %s%s%s. Check the spelling.", site(arena, attempt),
                            attempt->subject, colon, complaint);
    return arena_printf(arena, "HTTP %d from %s%s%s%s%s.%s", status, site(arena, attempt),
                        attempt->repository ? " for " : "", attempt->repository ? attempt->repository : "", colon,
                        complaint, advice_for(arena, attempt, status, complaint, retry_after));
}

const char *forge_explain_garbled(struct arena *arena, const struct forge_attempt *attempt, const char *cause)
{
    return arena_printf(arena,
                        "The reply from %s is not what the forge's API sends: %s. Check the base URL, and any proxy or "
                        "login page in front of the forge.%s",
                        site(arena, attempt), cause, attempt->is_write ? unknown_outcome : "");
}

const char *forge_explain_missing_repository(struct arena *arena, const struct forge_attempt *attempt)
{
    return arena_printf(arena, "The repository %s was not found at %s, or %s. Check the name with list_repositories.",
                        attempt->repository, site(arena, attempt),
                        attempt->has_token ? "the token cannot see it"
                                           : "it is private and the connection has no token");
}
