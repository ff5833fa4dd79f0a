/*  start --> (learn the flavour, borrow a token) --> send --> head --+--> body, to the decoder or a sink --> end
 *                          ^                                         |
 *                          +-------- 401 with a borrowed token ------+--> error body --> explain the refusal --> end
 *
 * What stands between the HTTP client's callbacks runs as a child of the call, so cancelling the call ends it too. */
#include "engine/fetch.h"

#include "base/secrets.h"
#include "base/timestamp.h"
#include "engine/flavour.h"
#include "engine/guards/publication.h"
#include "engine/login.h"
#include "engine/memory.h"
#include "engine/move.h"
#include "engine/policy.h"
#include "engine/refusal.h"
#include "forge/quirks.h"

#define MAX_ERROR_BODY (16 * KIB)
/* Of what a view keeps of one reply, and of a reply that is read for a view or for nothing. */
#define MAX_KEPT (32 * MIB)
#define MAX_READ (1024 * MIB)

enum body_use { BODY_IGNORED, BODY_DECODED, BODY_SUNK, BODY_ERROR };

struct fetch {
    struct op op;
    struct request request;
    struct response *response;
    struct decoder decoder; /* has no output when the reply is not decoded */
    bool wants_tree, asked_for_token;
    const char *token, *repository;
    struct outcome prerequisite;
    struct forge_attempt attempt;
    struct http_request http;
    struct http_exchange *exchange;
    enum body_use body_use;
    size_t bytes_read;
    struct buf *error_body;
};

static void cancel(struct op *op)
{
    struct fetch *fetch = CONTAINER_OF(op, struct fetch, op);
    if (fetch->exchange)
        http_cancel(fetch->exchange);
    fetch->exchange = NULL;
    decoder_free(&fetch->decoder);
}

/* These end the operation, and return false for the HTTP client to stop. */
static bool succeed(struct fetch *fetch)
{
    fetch->exchange = NULL;
    decoder_free(&fetch->decoder);
    op_end(&fetch->op);
    return false;
}

static bool fail(struct fetch *fetch, const char *error)
{
    struct outcome *outcome = &fetch->response->outcome;
    /* The forge may quote the token, and an optional failure's text may end up in a reply. */
    struct buf *text = arena_buf(fetch->op.call->arena);
    buf_add_cstr(text, error);
    secrets_redact(text, fetch->op.call->caller->forge_token);
    outcome->error = buf_cstr(text);
    if (fetch->decoder.is_reading)
        decoder_discard(&fetch->decoder);
    if (!fetch->request.optional)
        call_fail_with(fetch->op.call, outcome);
    return succeed(fetch);
}

/* The whole call is about to be cancelled. The operation stays pending, so that no step takes it for an answer. */
static bool abandon(struct fetch *fetch)
{
    fetch->exchange = NULL;
    return false;
}

static const struct forge_attempt *attempt_of(struct fetch *fetch)
{
    fetch->attempt.repository = fetch->repository;
    return &fetch->attempt;
}

static bool fail_garbled(struct fetch *fetch, const char *cause)
{
    fetch->response->outcome.retryable = true;
    return fail(fetch, forge_explain_garbled(fetch->op.call->arena, attempt_of(fetch), cause));
}

static bool fail_parse(struct fetch *fetch, const char *problem)
{
    return fail_garbled(fetch, arena_printf(fetch->op.call->arena, "it is not the expected JSON (%s)", problem));
}

static bool fail_too_large(struct fetch *fetch)
{
    return fail(
        fetch,
        "The forge's reply is too large to read: the limit is 1 GiB, of which 32 MiB may be kept. Narrow the request.");
}

static bool deliver(struct fetch *fetch)
{
    struct call *call = fetch->op.call;
    const struct decoded *output = fetch->decoder.output;
    bool is_list = fetch->decoder.endpoint->paging.is_list;
    if (!is_list && output->withheld > 0)
        return fail(fetch, policy_refusal(call, "that is from outside the repositories that the connection allows"));
    if (fetch->wants_tree) {
        struct str kept = buf_str(output->text);
        fetch->response->json = is_list ? json_from_lines(call->arena, kept) : json_parse(call->arena, kept, NULL);
        buf_free(output->text);
        if (!fetch->response->json)
            return fail_too_large(fetch);
    }
    return succeed(fetch);
}

static bool on_head(void *context, const struct http_response *head)
{
    struct fetch *fetch = context;
    struct call *call = fetch->op.call;
    const struct request *request = &fetch->request;
    struct outcome *outcome = &fetch->response->outcome;
    outcome->status = head->status;
    fetch->bytes_read = 0;
    move_rule_out(call, fetch->repository, fetch->attempt.is_write);

    if (call->etag_cache)
        etag_cache_observe(call->etag_cache, head);
    if (fetch->decoder.cached && fetch->decoder.cached->whole && head->status == HTTP_STATUS_NOT_MODIFIED) {
        decoder_replay(&fetch->decoder, &head->headers);
        return deliver(fetch);
    }
    if (head->status == request->tolerate)
        return succeed(fetch);
    if (head->status >= HTTP_STATUS_MULTIPLE_CHOICES) {
        /* GitHub tells of a spent rate limit with a 403 and no Retry-After. */
        bool spent = str_is(http_header(&head->headers, "x-ratelimit-remaining"), "0");
        outcome->retry_after =
            spent ? rate_limit_pause(&head->headers, timestamp_now()) : http_retry_after(&head->headers);
        fetch->error_body = arena_buf(call->arena);
        fetch->body_use = BODY_ERROR;
        return true;
    }
    /* The forge serves even HTML files as plain text, so a page is somebody else answering. */
    if (str_starts_nocase(http_header(&head->headers, "content-type"), "text/html"))
        return fail_garbled(fetch, "it is an HTML page");
    /* An empty file, diff or log comes with 200. */
    if (request->sink && !fetch->attempt.is_write && head->status == HTTP_STATUS_NO_CONTENT)
        return fail_garbled(fetch, "it has no content (HTTP 204)");
    /* A write reads only for its own checks, unless it reads a file or a diff, which its reply or error may quote. */
    const struct endpoint *model = endpoint_model(request->endpoint);
    bool is_content = !fetch->attempt.is_write && !model->is_metadata && !call->tool->is_metadata;
    if (is_content && (call->tool->effect == EFFECT_READ || !model->view))
        publication_note_read(call, fetch->repository);
    if (request->sink && head->length > 0 && !memory_expect(call, MIN((size_t)head->length, request->sink->keeps)))
        return abandon(fetch);
    fetch->body_use = request->sink ? BODY_SUNK : fetch->decoder.output ? BODY_DECODED : BODY_IGNORED;
    if (fetch->body_use == BODY_DECODED)
        decoder_start(&fetch->decoder, &head->headers);
    return !request->sink || !request->sink->on_head || request->sink->on_head(request->context, head) ||
           succeed(fetch);
}

static bool conclude_error(struct fetch *fetch);

static bool on_body(void *context, struct str bytes)
{
    struct fetch *fetch = context;
    if (!memory_admit(fetch->op.call, bytes.len))
        return abandon(fetch);
    if (fetch->body_use == BODY_SUNK)
        return fetch->request.sink->on_data(fetch->request.context, bytes) || succeed(fetch);
    if (fetch->body_use == BODY_ERROR) {
        buf_add(fetch->error_body, bytes);
        return fetch->error_body->len < MAX_ERROR_BODY || conclude_error(fetch);
    }
    fetch->bytes_read += bytes.len;
    bool is_decoded = fetch->body_use == BODY_DECODED;
    const char *problem = is_decoded ? decoder_feed(&fetch->decoder, bytes) : NULL;
    if (problem)
        return fail_parse(fetch, problem);
    return (fetch->bytes_read <= MAX_READ && (!is_decoded || decoder_size(&fetch->decoder) <= MAX_KEPT)) ||
           fail_too_large(fetch);
}

static bool conclude_decoding(struct fetch *fetch)
{
    if (fetch->bytes_read == 0)
        return fetch->attempt.is_write || fetch->decoder.endpoint->may_be_empty
                   ? succeed(fetch)
                   : fail_parse(fetch, "the body is empty");
    const char *problem = decoder_finish(&fetch->decoder);
    return problem ? fail_parse(fetch, problem) : deliver(fetch);
}

static void on_done(void *context, const struct net_failure *failure)
{
    struct fetch *fetch = context;
    if (fetch->body_use == BODY_ERROR) {
        conclude_error(fetch);
    } else if (failure) {
        fetch->response->outcome =
            (struct outcome){.retryable = failure->fault != NET_CERTIFICATE && failure->fault != NET_REDIRECT};
        const struct call *call = fetch->op.call;
        fetch->attempt.precedes_writes =
            call->tool->effect != EFFECT_READ && !call->memory->has_written && call->tool->scope != SCOPE_CHECKOUT;
        fail(fetch, forge_explain_network(call->arena, attempt_of(fetch), failure));
    } else if (fetch->body_use == BODY_DECODED) {
        conclude_decoding(fetch);
    } else {
        succeed(fetch);
    }
}

static const char *check_redirect(void *context, const struct url *to)
{
    struct fetch *fetch = context;
    if (fetch->decoder.endpoint->refuses_redirects)
        return "this is read only from the forge itself";
    const char *denial = policy_redirect_denial(fetch->op.call, to);
    return denial || !move_notice(fetch->op.call, fetch->repository, to) ? denial : "the repository has moved";
}

static void send_with_token(struct fetch *fetch)
{
    static const struct http_handler handler = {check_redirect, on_head, on_body, on_done};
    struct call *call = fetch->op.call;
    struct buf *credentials = arena_buf(call->arena);
    fetch->token = fetch->request.anonymous ? NULL : policy_token(call);
    fetch->attempt.has_token = fetch->token != NULL;
    forge_add_credentials(call->forge, fetch->token, credentials);
    fetch->http.owner = call->caller->name;
    fetch->http.home_headers = buf_str(credentials);
    fetch->body_use = BODY_IGNORED;
    fetch->exchange = http_send(call->forge->http, &fetch->http, &handler, fetch);
}

static bool send_first(struct fetch *fetch)
{
    struct call *call = fetch->op.call;
    const struct request *request = &fetch->request;
    struct decoder *decoder = &fetch->decoder;
    const struct endpoint *endpoint = decoder->endpoint = forge_endpoint(call->forge, request->endpoint);
    if (!endpoint) {
        fetch->response->outcome.cause = CAUSE_UNSUPPORTED;
        return fail(fetch, forge_endpoint_denial(call->arena, call->forge, request->endpoint));
    }
    struct built_request built;
    const char *error = request_build(call, endpoint, request, &built);
    http_method method = request->as_read ? HTTP_GET : endpoint->method;
    fetch->repository = built.repository;
    fetch->attempt =
        (struct forge_attempt){call->forge, method != HTTP_GET && !endpoint->only_reads, .subject = built.subject};
    if (fetch->attempt.is_write &&
        (call->tool->effect == EFFECT_READ || policy_tier(call->engine, call->caller, call->forge) == TIER_READ))
        error = "A write was refused in a call that may only read.";
    if (!error && fetch->attempt.is_write && built.repository)
        error = publication_denial(call, built.repository);
    if (error)
        return fail(fetch, error);
    if (fetch->attempt.is_write && !memory_note_write(call))
        return abandon(fetch);
    struct buf *headers = arena_buf(call->arena);
    buf_add(headers, STR("Accept: "));
    buf_add_cstr(headers, endpoint->accept ? endpoint->accept : endpoint->view ? "application/json" : "*/*");
    buf_add_cstr(headers, built.body.len > 0 ? "\r\nContent-Type: application/json\r\n" : "\r\n");
    buf_add_cstr(headers, request->headers);
    if (!endpoint->view || request->sink)
        decoder->output = NULL;
    if (decoder->output)
        decoder_init(decoder);
    if (decoder->output && call->etag_cache && !fetch->attempt.is_write)
        decoder->cached = etag_cache_recall(call->etag_cache, built.target, endpoint->view, headers);
    fetch->http = (struct http_request){method,
                                        call->forge->api,
                                        buf_str(headers),
                                        .body = built.body,
                                        .body_file = request->body_file,
                                        .restartable = !request->sink &&
                                                       !(decoder->output && decoder->output->filter.is_cumulative),
                                        .only_reads = endpoint->only_reads};
    fetch->http.url.target = built.target;
    fetch->http.no_early_retry = forge_has_quirk(call->forge, QUIRK_RATE_LIMIT_LASTS_A_MINUTE);
    send_with_token(fetch);
    return true;
}

static struct next report_refusal(struct call *call)
{
    struct fetch *fetch = STATE_OF(call, struct fetch);
    fail(fetch, fetch->response->outcome.error);
    return done();
}

static struct next explain_refusal(struct call *call)
{
    struct fetch *fetch = STATE_OF(call, struct fetch);
    call_explain_refusal(call, &(struct refusal){fetch->decoder.endpoint, attempt_of(fetch), buf_str(fetch->error_body),
                                                 &fetch->response->outcome});
    return then(report_refusal);
}

static struct next send_if_ready(struct call *call)
{
    struct fetch *fetch = STATE_OF(call, struct fetch);
    if (fetch->prerequisite.error) {
        fetch->response->outcome = (struct outcome){.retryable = fetch->prerequisite.retryable};
        fail(fetch, fetch->prerequisite.error);
    } else if (fetch->body_use != BODY_ERROR) {
        send_first(fetch);
    } else if (policy_token(call) != fetch->token) {
        send_with_token(fetch);
    } else {
        return then(explain_refusal);
    }
    return done();
}

static bool needs_flavour(const struct call *call, const struct fetch *fetch)
{
    return fetch->body_use != BODY_ERROR && endpoint_varies(fetch->request.endpoint) && flavour_is_due(call);
}

/* When both are needed, learning the flavour borrows the token on its way. */
static struct next meet_prerequisite(struct call *call)
{
    struct fetch *fetch = STATE_OF(call, struct fetch);
    fetch->asked_for_token = login_applies(call) && !needs_flavour(call, fetch);
    call_spawn(call, fetch->asked_for_token ? login_ask : flavour_detect, NULL, &fetch->prerequisite);
    return then(send_if_ready);
}

static bool conclude_error(struct fetch *fetch)
{
    struct call *call = fetch->op.call;
    int status = fetch->response->outcome.status;
    fetch->exchange = NULL;
    if (status == fetch->decoder.endpoint->paging.empty_status) {
        if (!fetch->decoder.output)
            return succeed(fetch);
        fetch->decoder.output->hints.total = 0;
        return deliver(fetch);
    }
    bool may_borrow_again = status == HTTP_STATUS_UNAUTHORIZED && !fetch->asked_for_token && login_applies(call);
    call_spawn(call, may_borrow_again ? meet_prerequisite : explain_refusal, fetch, NULL);
    return false;
}

static struct fetch *start(struct call *call, const struct request *request, struct response *response,
                           struct decoded *output)
{
    struct fetch *fetch =
        ARENA_MAKE(call->arena, struct fetch, .request = request_copy(call->arena, request), .response = response);
    fetch->decoder.call = call;
    fetch->decoder.fields = request->fields;
    fetch->decoder.output = output;
    *response = (struct response){0};
    op_begin(call, &fetch->op, cancel);
    if ((login_applies(call) && !policy_token(call)) || needs_flavour(call, fetch))
        call_spawn(call, meet_prerequisite, fetch, NULL);
    else
        send_first(fetch);
    return fetch;
}

void call_fetch_text(struct call *call, const struct request *request, struct response *response,
                     struct decoded *output)
{
    start(call, request, response, output);
}

struct fetch *call_fetch(struct call *call, const struct request *request, struct response *response)
{
    if (!response)
        return start(call, request, ARENA_NEW(call->arena, struct response), NULL);
    struct decoded *output = ARENA_MAKE(call->arena, struct decoded, .text = arena_buf(call->arena));
    struct fetch *fetch = start(call, request, response, output);
    fetch->wants_tree = true;
    return fetch;
}

void fetch_pause(struct fetch *fetch, bool paused)
{
    if (fetch->exchange)
        http_pause(fetch->exchange, paused);
}
