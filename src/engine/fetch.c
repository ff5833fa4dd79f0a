#include "engine/fetch.h"

#include "base/secrets.h"
#include "base/timestamp.h"
#include "engine/etag_cache.h"
#include "engine/login.h"
#include "engine/policy.h"
#include "forge/errors.h"

#define MAX_ERROR_BODY (16 * KIB)
/* Of what a view keeps of one reply, and of a reply that is read for a view or for nothing. */
#define MAX_KEPT (32 * MIB)
#define MAX_READ (1024 * MIB)

enum reading { READ_VIEW, READ_SINK, READ_NOTHING, READ_ERROR, READ_PROBE };

struct fetch {
    struct op op;
    struct request request;
    struct http_request http;
    struct forge_attempt attempt;
    struct response *response;
    struct text_response *text;
    bool wants_tree, has_repository, asks_for_repository, asked_for_token;
    const char *token;
    struct http_exchange *exchange;
    struct deferred refusing;
    enum reading reading;
    struct view_reader *reader;
    size_t text_start, bytes_read;
    struct buf *scratch; /* the current row, or an error's body */
    struct etag_entry *remembered;
};

static void release(struct fetch *fetch)
{
    fetch->exchange = NULL;
    deferred_cancel(&fetch->refusing);
    if (fetch->reader)
        view_reader_free(fetch->reader);
}

static void cancel(struct op *op)
{
    struct fetch *fetch = CONTAINER_OF(op, struct fetch, op);
    if (fetch->exchange)
        http_cancel(fetch->exchange);
    release(fetch);
}

/* These end the operation, and return false for the HTTP client to stop. */
static bool succeed(struct fetch *fetch)
{
    release(fetch);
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
    fetch->text->text->len = fetch->text_start;
    release(fetch);
    op_fail(&fetch->op, outcome, fetch->request.optional ? outcome : NULL);
    return false;
}

static const struct forge_attempt *attempt_of(struct fetch *fetch)
{
    fetch->attempt.repository = fetch->has_repository ? call_repository(fetch->op.call) : NULL;
    return &fetch->attempt;
}

static bool fail_garbled(struct fetch *fetch, const char *cause)
{
    fetch->response->outcome.retryable = true;
    return fail(fetch, forge_explain_garbled(fetch->op.call->arena, attempt_of(fetch), cause));
}

static bool fail_parse(struct fetch *fetch)
{
    return fail_garbled(fetch, arena_printf(fetch->op.call->arena, "it is not the expected JSON (%s)",
                                            view_reader_error(fetch->reader)));
}

static bool fail_too_large(struct fetch *fetch)
{
    return fail(
        fetch,
        "The forge's reply is too large to read: the limit is 1 GiB, of which 32 MiB may be kept. Narrow the request.");
}

static void on_row(void *context, struct str row)
{
    const struct fetch *fetch = context;
    struct text_response *text = fetch->text;
    if (fetch->remembered && fetch->reading == READ_VIEW) {
        buf_add(&fetch->remembered->kept, row);
        buf_add_char(&fetch->remembered->kept, '\n');
    }
    if (!text->keep || text->keep(text->context, text->row_count, row)) {
        buf_add(text->text, row);
        buf_add_char(text->text, '\n');
    }
    text->row_count++;
}

static void start_view(struct fetch *fetch, const struct http_headers *headers)
{
    const struct request *request = &fetch->request;
    struct text_response *text = fetch->text;
    if (fetch->reader)
        view_reader_free(fetch->reader);
    else
        fetch->reader = ARENA_NEW(fetch->op.call->arena, struct view_reader);
    view_reader_init(fetch->reader,
                     &(struct view_options){request->view, request->fields ? request->fields : FIELDS_ALL,
                                            request->list ? on_row : NULL, fetch, request->route.paging.rows_key,
                                            request->list ? fetch->scratch : text->text});
    if (request->list)
        page_hints_read(&text->hints, headers);
}

static bool deliver(struct fetch *fetch)
{
    if (fetch->wants_tree) {
        struct arena *arena = fetch->op.call->arena;
        struct str kept = buf_str(fetch->text->text);
        fetch->response->json = fetch->request.list ? json_from_lines(arena, kept) : json_parse(arena, kept, NULL);
        buf_free(fetch->text->text);
        if (!fetch->response->json)
            return fail_too_large(fetch);
    }
    return succeed(fetch);
}

static void remember(struct fetch *fetch)
{
    struct etag_entry *reply = fetch->remembered;
    const struct text_response *text = fetch->text;
    if (!fetch->request.list)
        buf_add(&reply->kept, str_skip(buf_str(text->text), fetch->text_start));
    reply->hints = text->hints;
    etag_entry_close(reply);
}

static bool replay(struct fetch *fetch, const struct http_headers *headers)
{
    const struct etag_entry *reply = fetch->remembered;
    struct text_response *text = fetch->text;
    struct str kept = buf_str(&reply->kept);
    fetch->reading = READ_NOTHING;
    while (fetch->request.list && kept.len > 0)
        on_row(fetch, str_cut(&kept, '\n'));
    buf_add(text->text, kept);
    text->hints = reply->hints;
    /* The page is unchanged, but others may have come after it. */
    if (fetch->request.list && http_header(headers, "link").len > 0)
        page_hints_read(&text->hints, headers);
    return deliver(fetch);
}

static bool on_probe_head(struct fetch *fetch, int probe_status);

static bool on_head(void *context, const struct http_response *response)
{
    struct fetch *fetch = context;
    const struct request *request = &fetch->request;
    int status = response->status;
    if (fetch->reading == READ_PROBE)
        return on_probe_head(fetch, status);
    fetch->response->outcome.status = status;
    fetch->text->text->len = fetch->text_start;
    fetch->text->row_count = 0;
    fetch->text->hints.total = -1;
    fetch->scratch->len = fetch->bytes_read = 0;
    if (request->keep_headers) {
        struct str lines = arena_str(fetch->op.call->arena, buf_str(&response->headers.lines));
        fetch->response->headers.lines = (struct buf){(char *)lines.data, lines.len};
    }
    if (fetch->op.call->etag_cache)
        etag_cache_observe(fetch->op.call->etag_cache, response);
    if (fetch->remembered && fetch->remembered->whole && status == HTTP_STATUS_NOT_MODIFIED)
        return replay(fetch, &response->headers);
    if (fetch->remembered && status == HTTP_STATUS_OK)
        etag_entry_open(fetch->remembered, &response->headers);
    if (status == request->tolerate)
        return succeed(fetch);
    if (status >= HTTP_STATUS_MULTIPLE_CHOICES) {
        /* GitHub tells of a spent rate limit with a 403 and no Retry-After. */
        bool spent = str_is(http_header(&response->headers, "x-ratelimit-remaining"), "0");
        fetch->response->outcome.retry_after =
            spent ? rate_limit_pause(&response->headers, timestamp_now()) : http_retry_after(&response->headers);
        fetch->reading = READ_ERROR;
        return true;
    }
    /* The forge serves even HTML files as plain text, so a page is somebody else answering. */
    if (str_starts_nocase(http_header(&response->headers, "content-type"), "text/html"))
        return fail_garbled(fetch, "it is an HTML page");
    fetch->reading = request->view ? READ_VIEW : request->sink ? READ_SINK : READ_NOTHING;
    if (request->view)
        start_view(fetch, &response->headers);
    return !request->sink || !request->sink->on_head || request->sink->on_head(request->context, response) ||
           succeed(fetch);
}

static bool conclude_error(struct fetch *fetch);

static bool on_body(void *context, struct str bytes)
{
    struct fetch *fetch = context;
    if (fetch->reading == READ_SINK)
        return fetch->request.sink->on_data(fetch->request.context, bytes) || succeed(fetch);
    if (fetch->reading == READ_ERROR) {
        buf_add(fetch->scratch, bytes);
        return fetch->scratch->len < MAX_ERROR_BODY || conclude_error(fetch);
    }
    fetch->bytes_read += bytes.len;
    if (fetch->reading == READ_VIEW && !view_reader_feed(fetch->reader, bytes))
        return fail_parse(fetch);
    return (fetch->bytes_read <= MAX_READ && fetch->text->text->len + fetch->scratch->len <= MAX_KEPT) ||
           fail_too_large(fetch);
}

static bool conclude_view(struct fetch *fetch)
{
    if (fetch->bytes_read == 0 &&
        (fetch->attempt.is_write || fetch->response->outcome.status == HTTP_STATUS_NO_CONTENT))
        return succeed(fetch);
    if (!view_reader_finish(fetch->reader))
        return fail_parse(fetch);
    if (fetch->reader->total >= 0)
        fetch->text->hints.total = fetch->reader->total;
    if (fetch->remembered && fetch->response->outcome.status == HTTP_STATUS_OK)
        remember(fetch);
    return deliver(fetch);
}

static void on_done(void *context, const struct net_failure *failure)
{
    struct fetch *fetch = context;
    if (fetch->reading == READ_ERROR) {
        conclude_error(fetch);
    } else if (failure) {
        fetch->attempt.is_write &= fetch->reading != READ_PROBE;
        fetch->response->outcome =
            (struct outcome){.retryable = failure->fault != NET_CERTIFICATE && failure->fault != NET_REDIRECT};
        fail(fetch, forge_explain_network(fetch->op.call->arena, attempt_of(fetch), failure));
    } else if (fetch->reading == READ_VIEW) {
        conclude_view(fetch);
    } else {
        succeed(fetch);
    }
}

static const char *check_redirect(void *context, const struct url *to)
{
    return policy_redirect_denial(((struct fetch *)context)->op.call, to);
}

static void send_request(struct fetch *fetch)
{
    static const struct http_handler handler = {check_redirect, on_head, on_body, on_done};
    fetch->http.owner = fetch->op.call->caller->name;
    fetch->exchange = http_send(fetch->attempt.forge->http, &fetch->http, &handler, fetch);
}

static void send_with_token(struct fetch *fetch)
{
    struct call *call = fetch->op.call;
    struct buf *credentials = arena_buf(call->arena);
    fetch->token = policy_token(call);
    fetch->attempt.has_token = fetch->token != NULL;
    forge_add_credentials(call->forge, fetch->token, credentials);
    fetch->http.home_headers = buf_str(credentials);
    fetch->reading = READ_NOTHING;
    send_request(fetch);
}

static bool report_status(struct fetch *fetch);

struct borrowing {
    struct fetch *fetch;
    struct outcome outcome;
};

static struct next use_borrowed_token(struct call *call)
{
    const struct borrowing *borrowing = call->state;
    struct fetch *fetch = borrowing->fetch;
    if (borrowing->outcome.error)
        fail(fetch, borrowing->outcome.error);
    else if (fetch->reading == READ_ERROR && policy_token(call) == fetch->token)
        report_status(fetch);
    else
        send_with_token(fetch);
    return done();
}

static struct next ask_for_token(struct call *call)
{
    call_spawn(call, login_ask, NULL, &((struct borrowing *)call->state)->outcome);
    return then(use_borrowed_token);
}

/* Before the first request that needs it, and once more when the forge turns it down. */
static bool borrow_token(struct fetch *fetch)
{
    struct borrowing *borrowing = ARENA_NEW(fetch->op.call->arena, struct borrowing);
    borrowing->fetch = fetch;
    fetch->asked_for_token = true;
    fetch->exchange = NULL;
    call_spawn(fetch->op.call, ask_for_token, borrowing, NULL);
    return false;
}

static bool report_status(struct fetch *fetch)
{
    struct outcome *outcome = &fetch->response->outcome;
    if (outcome->status == HTTP_STATUS_UNAUTHORIZED && !fetch->asked_for_token && login_applies(fetch->op.call))
        return borrow_token(fetch);
    if (outcome->status == fetch->request.route.paging.empty_status) {
        fetch->text->hints.total = 0;
        fetch->response->json = fetch->request.list ? json_new(fetch->op.call->arena, JSON_ARRAY) : NULL;
        return succeed(fetch);
    }
    outcome->retryable = outcome->status == HTTP_STATUS_TOO_MANY_REQUESTS ||
                         outcome->status >= HTTP_STATUS_INTERNAL_SERVER_ERROR ||
                         (outcome->status == HTTP_STATUS_FORBIDDEN && outcome->retry_after >= 0);
    return fail(fetch, forge_explain_status(fetch->op.call->arena, attempt_of(fetch), outcome->status,
                                            buf_str(fetch->scratch), outcome->retry_after));
}

static bool report_missing_repository(struct fetch *fetch)
{
    return fail(fetch, forge_explain_missing_repository(fetch->op.call->arena, attempt_of(fetch)));
}

static bool on_probe_head(struct fetch *fetch, int probe_status)
{
    return probe_status == HTTP_STATUS_NOT_FOUND ? report_missing_repository(fetch) : report_status(fetch);
}

static bool conclude_error(struct fetch *fetch)
{
    if (fetch->response->outcome.status != HTTP_STATUS_NOT_FOUND || !fetch->has_repository ||
        !str_starts(buf_str(fetch->scratch), "{"))
        return report_status(fetch);
    if (fetch->asks_for_repository)
        return report_missing_repository(fetch);
    /* A missing repository and a missing thing in it give the same 404, so ask for the repository. */
    struct built_request probe;
    request_build(fetch->op.call, &(struct request){{HTTP_GET, "~"}}, &probe);
    fetch->reading = READ_PROBE;
    fetch->http = (struct http_request){HTTP_GET, fetch->http.url, .home_headers = fetch->http.home_headers};
    fetch->http.url.target = probe.target;
    send_request(fetch);
    return false;
}

static void report_refusal(void *context)
{
    struct fetch *fetch = context;
    fail(fetch, fetch->response->outcome.error);
}

static struct fetch *start(struct call *call, const struct request *request, struct response *response,
                           struct text_response *text)
{
    struct fetch *fetch = ARENA_NEW(call->arena, struct fetch);
    const char *path = request->route.path;
    fetch->request = *request;
    fetch->response = response;
    fetch->text = text;
    fetch->text_start = text->text->len;
    fetch->scratch = arena_buf(call->arena);
    fetch->has_repository = path[0] == '~';
    fetch->asks_for_repository = strcmp(path, "~") == 0;
    *response = (struct response){0};
    op_begin(call, &fetch->op, cancel);

    struct built_request built;
    response->outcome.error = request_build(call, request, &built);
    fetch->attempt = (struct forge_attempt){call->forge, request->route.method != HTTP_GET, .subject = built.subject};
    if (fetch->attempt.is_write &&
        (call->tool->effect == EFFECT_READ || policy_tier(call->engine, call->caller, call->forge) == TIER_READ))
        response->outcome.error = "A write was refused in a call that may only read.";
    if (response->outcome.error) {
        loop_soon(&fetch->refusing, report_refusal, fetch);
        return fetch;
    }
    struct buf *headers = arena_buf(call->arena);
    if (!str_starts(str_of(request->headers), "Accept:"))
        buf_add_cstr(headers, request->view ? "Accept: application/json\r\n" : "Accept: */*\r\n");
    buf_add_cstr(headers, built.body.len > 0 ? "Content-Type: application/json\r\n" : "");
    buf_add_cstr(headers, request->headers);
    if (call->etag_cache && request->view && !fetch->attempt.is_write)
        fetch->remembered = etag_cache_recall(call->etag_cache, built.target, request->view, headers);
    fetch->http = (struct http_request){request->route.method, call->forge->api, buf_str(headers), .body = built.body,
                                        .restartable = !request->sink};
    fetch->http.url.target = built.target;
    if (login_applies(call) && !policy_token(call))
        borrow_token(fetch);
    else
        send_with_token(fetch);
    return fetch;
}

struct fetch *call_fetch_text(struct call *call, const struct request *request, struct text_response *response)
{
    return start(call, request, &response->response, response);
}

struct fetch *call_fetch(struct call *call, const struct request *request, struct response *response)
{
    struct text_response *text = ARENA_NEW(call->arena, struct text_response);
    text->text = arena_buf(call->arena);
    struct fetch *fetch = start(call, request, response ? response : &text->response, text);
    fetch->wants_tree = true;
    return fetch;
}

void fetch_pause(struct fetch *fetch, bool paused)
{
    if (fetch->exchange)
        http_pause(fetch->exchange, paused);
}
