#include "mcp/elicitation.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/loop.h"
#include "crypto/crypto.h"

enum { ID_BYTES = 16, MAX_OPEN_PER_CALLER = 100, PATIENCE_MS = 10 * 60 * 1000 };

/* A question that awaits its answer. Its id is secret and is used once. */
struct elicitation {
    struct list link;
    struct arena arena;
    const char *id, *caller, *confirmed;
    unsigned char call_digest[SHA256_SIZE];
    struct timer expiry;
    struct mcp_request *request; /* that waits, in the handshake era */
    elicitation_callback *on_answer;
};

bool elicitation_is_declared(const struct json *capabilities)
{
    const struct json *modes = json_get(capabilities, "elicitation");
    return json_is(modes, JSON_OBJECT) && (modes->count == 0 || json_get(modes, "form"));
}

bool elicitation_is_possible(const struct mcp_request *request)
{
    return mcp_is_modern(request) ? elicitation_is_declared(json_get(request->meta, MCP_META("clientCapabilities")))
                                  : request->exchange->can_elicit;
}

static void elicitation_free(struct elicitation *elicitation)
{
    list_remove(&elicitation->link);
    timer_free(&elicitation->expiry);
    arena_free(&elicitation->arena);
    free(elicitation);
}

void elicitations_free(struct mcp_server *server)
{
    list_each (link, &server->elicitations)
        elicitation_free(CONTAINER_OF(link, struct elicitation, link));
}

static void settle(struct elicitation *elicitation, enum elicitation_answer answer)
{
    struct mcp_request *request = elicitation->request;
    elicitation_callback *on_answer = elicitation->on_answer;
    const char *confirmed = request ? arena_cstr(request->arena, str_of(elicitation->confirmed)) : NULL;
    elicitation_free(elicitation);
    if (request) {
        request->drain = NULL;
        on_answer(request, answer, confirmed);
    }
}

static void give_up(void *elicitation)
{
    settle(elicitation, ELICITATION_UNANSWERED);
}

static void drain(struct mcp_request *request)
{
    give_up(request->state);
}

static void cancel(struct mcp_request *request)
{
    elicitation_free(request->state);
}

static void digest_call(const struct mcp_request *request, unsigned char digest[SHA256_SIZE])
{
    struct buf call = {0};
    json_put(&call, "name", json_get(request->params, "name"));
    json_put(&call, "arguments", json_get(request->params, "arguments"));
    crypto_sha256(buf_str(&call), digest);
    buf_free(&call);
}

/* Some clients accept a form without fields unseen, so it has one. */
static void add_form(struct arena *arena, struct buf *out, const char *question)
{
    json_put_cstr(out, "method", "elicitation/create");
    json_open_at(out, "params", '{');
    json_put_cstr(out, "message", arena_printf(arena, "%s\nAllow this?", question));
    json_put_raw(out, "requestedSchema",
                 STR("{\"type\":\"object\",\"properties\":{\"confirm\":{\"type\":\"boolean\",\"title\":\"Allow\","
                     "\"default\":true}}}"));
    json_close(out, '}');
}

static void drop_oldest_question(struct mcp_server *server, const char *caller)
{
    struct elicitation *oldest = NULL;
    size_t count = 0;
    list_each (link, &server->elicitations) {
        struct elicitation *each = CONTAINER_OF(link, struct elicitation, link);
        if (!each->request && strcmp(each->caller, caller) == 0 && count++ == 0)
            oldest = each;
    }
    if (count >= MAX_OPEN_PER_CALLER)
        elicitation_free(oldest);
}

void elicitation_ask(struct mcp_request *request, const char *question, const char *confirmed,
                     elicitation_callback *on_answer)
{
    drop_oldest_question(request->server, request->caller->name);
    struct elicitation *elicitation = NEW(struct elicitation);
    struct arena *arena = &elicitation->arena;
    struct buf *id = arena_buf(arena);
    crypto_add_random_hex(id, ID_BYTES);
    elicitation->id = buf_cstr(id);
    elicitation->caller = arena_cstr(arena, str_of(request->caller->name));
    elicitation->confirmed = arena_printf(arena, "%s\n%s", confirmed ? confirmed : "", question);
    list_append(&request->server->elicitations, &elicitation->link);
    timer_start(&elicitation->expiry, PATIENCE_MS, give_up, elicitation);
    timer_background(&elicitation->expiry);
    if (mcp_is_modern(request)) {
        digest_call(request, elicitation->call_digest);
        struct buf *out = mcp_result_open_as(request, "input_required", NULL);
        json_open_at(out, "inputRequests", '{');
        json_open_at(out, "confirm", '{');
        add_form(arena, out, question);
        buf_add(out, STR("}}"));
        json_put_cstr(out, "requestState", elicitation->id);
        mcp_result_close(request);
        return;
    }
    elicitation->request = request;
    elicitation->on_answer = on_answer;
    request->state = elicitation;
    request->cancel = cancel;
    request->drain = drain;
    struct buf *message = arena_buf(arena);
    buf_printf(message, "{\"jsonrpc\":\"2.0\",\"id\":\"%s\"", elicitation->id);
    add_form(arena, message, question);
    json_close(message, '}');
    request->exchange->channel->on_notification(request->exchange->context, buf_str(message));
}

static struct elicitation *find(struct mcp_server *server, const struct caller *caller, struct str id)
{
    list_each (link, &server->elicitations) {
        struct elicitation *each = CONTAINER_OF(link, struct elicitation, link);
        if (crypto_secrets_equal(str_of(each->id), id) && strcmp(each->caller, caller->name) == 0)
            return each;
    }
    return NULL;
}

static enum elicitation_answer answer_in(const struct json *result)
{
    const struct json *box = json_get(json_get(result, "content"), "confirm");
    bool accepted = str_is(json_get_str(result, "action"), "accept") && (!box || str_is(box->text, "true"));
    return accepted ? ELICITATION_ACCEPTED : result ? ELICITATION_DECLINED : ELICITATION_UNANSWERED;
}

bool elicitation_resume(struct mcp_request *request, elicitation_callback *on_answer)
{
    const struct json *result = json_get(json_get(request->params, "inputResponses"), "confirm");
    struct elicitation *elicitation =
        result ? find(request->server, request->caller, json_get_str(request->params, "requestState")) : NULL;
    unsigned char digest[SHA256_SIZE];
    if (!elicitation || elicitation->request)
        return false;
    digest_call(request, digest);
    if (memcmp(digest, elicitation->call_digest, sizeof digest) != 0)
        return false;
    elicitation->request = request;
    elicitation->on_answer = on_answer;
    settle(elicitation, answer_in(result));
    return true;
}

void elicitation_receive(struct mcp_server *server, const struct caller *caller, const struct json *response)
{
    struct elicitation *elicitation = find(server, caller, json_get_str(response, "id"));
    if (elicitation && elicitation->request)
        settle(elicitation, answer_in(json_get(response, "result")));
}
