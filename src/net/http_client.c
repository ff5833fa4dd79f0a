/*  submit to the origin's pool --> head --> body, inflated in slices if need be --> done
 *     ^                             |         |
 *     +-- follow a redirect --------+         |
 *     +-- back off, for a read <----+---------+ a busy server, or a lost connection */
#include "net/http_client.h"

#include <stdlib.h>

#include "base/gzip.h"
#include "base/log.h"
#include "base/version.h"
#include "net/http_pool.h"

enum {
    MAX_REDIRECTS = 5,
    MAX_RETRIES = 3,
    FIRST_BACK_OFF_MS = 100, /* then four times as long, each time */
    MAX_RETRY_AFTER_S = 10,
    MAX_POOLS = 8, /* past this, unused pools are dropped */
    INFLATIONS_PER_TURN = 8,
};

struct http_client {
    struct http_client_options options;
    struct list pools;
};

struct http_exchange {
    struct http_attempt attempt;
    struct http_client *client;
    struct http_request request;
    const struct http_handler *handler;
    void *context;
    struct arena arena;
    struct buf head;
    struct deferred later;
    struct timer back_off;
    unsigned redirects, retries;
    struct net_failure *failure; /* to be reported later */
    bool delivered, paused, gzipped, received_all;
    struct gunzip gunzip;
    struct buf compressed;
};

struct http_client *http_client_new(const struct http_client_options *options)
{
    struct http_client *client = NEW(struct http_client);
    client->options = *options;
    list_init(&client->pools);
    return client;
}

void http_client_free(struct http_client *client)
{
    list_each (link, &client->pools)
        http_pool_free(CONTAINER_OF(link, struct http_pool, link));
    free(client);
}

static struct http_pool *pool_for(struct http_client *client, const struct url *url, struct net_failure *failure)
{
    size_t count = 0;
    list_each (link, &client->pools) {
        struct http_pool *pool = CONTAINER_OF(link, struct http_pool, link);
        if (url_same_origin(&pool->destination.url, url))
            return pool;
        if (++count > MAX_POOLS && pool->connection_count == 0 && pool->queue.waiting == 0)
            http_pool_free(pool);
    }
    struct tls_options options = client->options.tls;
    options.system_roots = !options.ca_file && !options.insecure;
    if (!url_same_origin(url, &client->options.home))
        options = (struct tls_options){.ca_file = options.ca_file, .system_roots = true};
    struct tls_context *tls = url->secure ? tls_context_new(&options, failure) : NULL;
    struct http_pool *pool = tls || !url->secure ? http_pool_new(url, tls, client->options.timeout_ms, failure) : NULL;
    if (pool)
        list_append(&client->pools, &pool->link);
    return pool;
}

static void forget_body(struct http_exchange *exchange)
{
    gunzip_free(&exchange->gunzip);
    buf_free(&exchange->compressed);
    exchange->gzipped = exchange->received_all = false;
    deferred_cancel(&exchange->later);
}

void http_cancel(struct http_exchange *exchange)
{
    http_attempt_cancel(&exchange->attempt);
    forget_body(exchange);
    timer_free(&exchange->back_off);
    buf_free(&exchange->head);
    arena_free(&exchange->arena);
    free(exchange);
}

static void finish(struct http_exchange *exchange, const struct net_failure *failure)
{
    const struct http_handler *handler = exchange->handler;
    void *context = exchange->context;
    struct net_failure copy = failure ? *failure : (struct net_failure){0};
    http_cancel(exchange);
    handler->on_done(context, failure ? &copy : NULL);
}

static void conclude(void *context)
{
    struct http_exchange *exchange = context;
    if (exchange->failure)
        finish(exchange, exchange->failure);
    else
        http_cancel(exchange);
}

/* These two end the exchange from inside the pool's callbacks, which must first return. Both return false. */
static bool stop_soon(struct http_exchange *exchange)
{
    loop_soon(&exchange->later, conclude, exchange);
    return false;
}

static bool fail_soon(struct http_exchange *exchange, const struct net_failure *failure)
{
    exchange->failure = ARENA_NEW(&exchange->arena, struct net_failure);
    *exchange->failure = *failure;
    loop_soon(&exchange->later, conclude, exchange);
    return false;
}

static void write_head(struct http_exchange *exchange, const struct proxy *plain_proxy)
{
    const struct http_request *request = &exchange->request;
    struct buf *head = &exchange->head;
    head->len = 0;
    buf_add_cstr(head, llhttp_method_name(request->method));
    buf_add_char(head, ' ');
    if (plain_proxy)
        buf_add_cstr(head, url_origin(&exchange->arena, &request->url));
    buf_add_cstr(head, request->url.target);
    buf_add_cstr(head, " HTTP/1.1\r\nHost: ");
    buf_add_cstr(head, request->url.authority);
    buf_add_cstr(head, "\r\nUser-Agent: " PROGRAM_NAME "/" PROGRAM_VERSION "\r\n");
    /* A range would address the compressed bytes. */
    if (!str_contains(request->headers, "Range:"))
        buf_add_cstr(head, "Accept-Encoding: gzip\r\n");
    if (request->method != HTTP_GET)
        buf_printf(head, "Content-Length: %zu\r\n", request->body.len + request->body_file.size);
    if (plain_proxy)
        buf_add_cstr(head, plain_proxy->authorization);
    if (url_same_origin(&request->url, &exchange->client->options.home))
        buf_add(head, request->home_headers);
    buf_add(head, request->headers);
    buf_add_cstr(head, "\r\n");
}

static void submit(void *context)
{
    struct http_exchange *exchange = context;
    const struct http_request *request = &exchange->request;
    struct net_failure failure;
    struct http_pool *pool = pool_for(exchange->client, &request->url, &failure);
    if (!pool) {
        fail_soon(exchange, &failure);
        return;
    }
    /* The query of a redirect's target may be a signature that grants access. */
    log_debug("%s %s%.*s", llhttp_method_name(request->method), request->url.authority,
              (int)strcspn(request->url.target, "?"), request->url.target);
    write_head(exchange, request->url.secure ? NULL : pool->destination.proxy);
    exchange->attempt.head = buf_str(&exchange->head);
    http_pool_submit(pool, &exchange->attempt);
}

static bool retry(struct http_exchange *exchange, int64_t after_seconds)
{
    if ((exchange->attempt.is_write && !exchange->request.only_reads) ||
        (exchange->delivered && !exchange->request.restartable) || after_seconds > MAX_RETRY_AFTER_S)
        return false;
    /* A connection that had gone stale says nothing about the server, and there are only so many of them. */
    uint64_t delay_ms = 0;
    if (!exchange->attempt.went_stale) {
        if (exchange->retries == MAX_RETRIES)
            return false;
        delay_ms = MAX((uint64_t)FIRST_BACK_OFF_MS << 2 * exchange->retries, (uint64_t)MAX(after_seconds, 0) * 1000);
        exchange->retries++;
    }
    forget_body(exchange);
    timer_start(&exchange->back_off, delay_ms, submit, exchange);
    return true;
}

static const char *redirect_refusal(struct http_exchange *exchange, const struct url *to, int status)
{
    const struct url *from = &exchange->request.url;
    if (exchange->redirects++ == MAX_REDIRECTS)
        return "there were too many redirects";
    if (from->secure && !to->secure)
        return "it would leave HTTPS";
    if (exchange->attempt.is_write && status == HTTP_STATUS_SEE_OTHER)
        return "the write may have been made, and is not sent twice";
    if (exchange->attempt.is_write && !url_same_origin(from, to))
        return "a write is not sent to another origin; if the forge has moved, change its base URL";
    return exchange->handler->check_redirect ? exchange->handler->check_redirect(exchange->context, to) : NULL;
}

static void follow(struct http_exchange *exchange, int status, struct str location)
{
    struct url to;
    struct net_failure failure;
    if (!url_resolve(&exchange->arena, &exchange->request.url, location, &to)) {
        fail_soon(exchange, net_fail(&failure, NET_REDIRECT, "a redirect did not lead to an http or https URL"));
        return;
    }
    const char *refusal = redirect_refusal(exchange, &to, status);
    if (refusal) {
        net_fail(&failure, NET_REDIRECT, "a redirect to %s was not followed: %s", url_origin(&exchange->arena, &to),
                 refusal);
        failure.request_sent = status == HTTP_STATUS_SEE_OTHER;
        fail_soon(exchange, &failure);
        return;
    }
    /* Once away, the request is steered by another server, which must not get to use the credentials at home. */
    if (!url_same_origin(&to, &exchange->client->options.home))
        exchange->request.home_headers = STR("");
    exchange->request.url = to;
    loop_soon(&exchange->later, submit, exchange);
}

static bool bad_body(struct http_exchange *exchange, const char *cause)
{
    struct net_failure failure;
    net_fail(&failure, NET_PROTOCOL, "%s", cause)->request_sent = true;
    return fail_soon(exchange, &failure);
}

static struct http_exchange *exchange_of(struct http_attempt *attempt)
{
    return CONTAINER_OF(attempt, struct http_exchange, attempt);
}

static bool on_head(struct http_attempt *attempt, struct http_response *response)
{
    struct http_exchange *exchange = exchange_of(attempt);
    int status = response->status;
    bool redirects = (status >= 301 && status <= 303) || status == 307 || status == 308;
    struct str location =
        redirects && !exchange->request.no_redirects ? http_header(&response->headers, "location") : STR("");
    if (location.len > 0) {
        follow(exchange, status, location);
        return false;
    }
    int64_t after_seconds = http_retry_after(&response->headers);
    bool may_pass =
        status == 429 ? after_seconds >= 0 || !exchange->request.no_early_retry : status >= 502 && status <= 504;
    if (may_pass && retry(exchange, after_seconds))
        return false;
    struct str encoding = http_header(&response->headers, "content-encoding");
    exchange->gzipped = str_is_nocase(encoding, "gzip");
    if (encoding.len > 0 && !exchange->gzipped && !str_is_nocase(encoding, "identity"))
        return bad_body(exchange, "the reply is compressed with something other than gzip");
    if (exchange->gzipped)
        response->length = -1;
    return exchange->handler->on_head(exchange->context, response) || stop_soon(exchange);
}

static bool deliver(struct http_exchange *exchange, struct str bytes)
{
    exchange->delivered = true;
    return bytes.len == 0 || exchange->handler->on_body(exchange->context, bytes) || stop_soon(exchange);
}

static void inflate_later(void *context);

/* Inflates a bounded amount, and holds the connection back while more is waiting. False once the exchange is ending. */
static bool inflate_slice(struct http_exchange *exchange)
{
    char space[32 * KIB];
    struct str input = buf_str(&exchange->compressed), output;
    bool more = true;
    for (int turn = 0; more && turn < INFLATIONS_PER_TURN && !exchange->paused; turn++) {
        if (!gunzip_step(&exchange->gunzip, &input, space, sizeof space, &output))
            return bad_body(exchange, "the reply's gzip data is corrupt");
        if (!deliver(exchange, output))
            return false;
        more = input.len > 0 || output.len == sizeof space;
    }
    buf_drop(&exchange->compressed, exchange->compressed.len - input.len);
    http_attempt_pause(&exchange->attempt, more || exchange->paused);
    if (more && !exchange->paused)
        loop_yield(&exchange->later, inflate_later, exchange);
    if (more || !exchange->received_all)
        return true;
    if (!exchange->gunzip.ended)
        return bad_body(exchange, "the reply's gzip data was cut off");
    finish(exchange, NULL);
    return true;
}

static void inflate_later(void *context)
{
    struct http_exchange *exchange = context;
    if (!inflate_slice(exchange))
        http_attempt_cancel(&exchange->attempt);
}

static bool on_body(struct http_attempt *attempt, struct str bytes)
{
    struct http_exchange *exchange = exchange_of(attempt);
    if (!exchange->gzipped)
        return deliver(exchange, bytes);
    buf_add(&exchange->compressed, bytes);
    return deferred_is_pending(&exchange->later) || inflate_slice(exchange);
}

static void on_end(struct http_attempt *attempt, const struct net_failure *failure)
{
    struct http_exchange *exchange = exchange_of(attempt);
    if (!failure && (exchange->gunzip.zlib || exchange->compressed.len > 0)) {
        exchange->received_all = true;
        loop_soon(&exchange->later, inflate_later, exchange);
    } else if (!failure || failure->fault != NET_RESET || !retry(exchange, 0)) {
        finish(exchange, failure);
    }
}

struct http_exchange *http_send(struct http_client *client, const struct http_request *request,
                                const struct http_handler *handler, void *context)
{
    static const struct http_attempt_handler attempt_handler = {on_head, on_body, on_end};
    struct http_exchange *exchange = NEW(struct http_exchange);
    exchange->attempt = (struct http_attempt){&attempt_handler, .body = request->body, .body_file = request->body_file,
                                              .owner = request->owner, .is_write = request->method != HTTP_GET};
    exchange->client = client;
    exchange->request = *request;
    exchange->handler = handler;
    exchange->context = context;
    submit(exchange);
    return exchange;
}

void http_pause(struct http_exchange *exchange, bool paused)
{
    bool resumes = exchange->paused && !paused;
    exchange->paused = paused;
    if (resumes && exchange->gzipped && !exchange->failure)
        loop_soon(&exchange->later, inflate_later, exchange);
    else if (paused || resumes)
        http_attempt_pause(&exchange->attempt, paused);
}
