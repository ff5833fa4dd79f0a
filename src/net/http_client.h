/* An HTTP client for one server, its home: redirects, retries and gzip on top of a pool per origin. */
#pragma once

#include "net/http_reply_parser.h"
#include "net/tls.h"
#include "net/url.h"

/* llhttp's own names, HTTP_GET and so on. */
typedef llhttp_method_t http_method;

/* Everything is borrowed for the client's life. */
struct http_client_options {
    struct url home;
    /* ca_file replaces the system's roots at home, and adds to them elsewhere. The rest applies only at home. */
    struct tls_options tls;
    uint64_t timeout_ms; /* of silence */
};

/* Costs nothing until the first request. */
struct http_client *http_client_new(const struct http_client_options *options);
/* No exchange may be left. */
void http_client_free(struct http_client *client);

/* A request's body that is read from the start of a file as it goes out. */
struct body_file {
    int descriptor;
    size_t size; /* 0 when there is none */
};

/* Everything is borrowed until the exchange ends. Headers are whole lines, each ending in CRLF. */
struct http_request {
    http_method method;
    struct url url;
    struct str headers;
    struct str home_headers; /* credentials: sent to the home origin only */
    struct str body;
    struct body_file body_file; /* in place of `body` */
    const char *owner;          /* who asks, or NULL: owners share the connections fairly */
    bool restartable;    /* a read may be tried again after some of its body was delivered; on_head then runs again */
    bool only_reads;     /* it may be tried again, although its method is not GET */
    bool no_early_retry; /* a 429 is tried again only if it says when */
    bool no_redirects;   /* a redirect is delivered like any other reply */
};

struct http_handler {
    /* Optional. Returns why a redirect must not be followed, or NULL. */
    const char *(*check_redirect)(void *context, const struct url *to);
    /* Each returns false to end the exchange there, without on_done. `response` is gone when on_head returns. */
    bool (*on_head)(void *context, const struct http_response *response);
    bool (*on_body)(void *context, struct str bytes);
    /* `failure` is NULL after a whole reply. The exchange is gone by then. */
    void (*on_done)(void *context, const struct net_failure *failure);
};

/* No callback runs before this returns. Only GET is ever sent twice. */
struct http_exchange *http_send(struct http_client *client, const struct http_request *request,
                                const struct http_handler *handler, void *context);
/* Bytes that were already read may still arrive after a pause, and may end the exchange. */
void http_pause(struct http_exchange *exchange, bool paused);
/* Not for use inside the exchange's own callbacks. */
void http_cancel(struct http_exchange *exchange);
