/*  resolve --> race the addresses --> (ask the proxy for a tunnel) --> (TLS) --> hand the stream over
 *     ^                                                                  |
 *     +------------------ once more, with TLS 1.2 alone -----------------+ */
#include "net/dial.h"

#include <inttypes.h>
#include <stdlib.h>

/* How long an address has to itself before the next joins the race (RFC 8305). */
enum { HEAD_START_MS = 250 };
#define MAX_PROXY_REPLY (16 * KIB)

struct racer {
    struct dial *dial;
    struct stream *stream;
};

struct dial {
    struct destination *destination;
    dial_callback *done;
    void *context;
    uint64_t timeout_ms;
    struct timer deadline, head_start;
    struct deferred resolving;
    struct addresses addresses;
    struct racer racers[DNS_MAX_ADDRESSES];
    size_t started, lost;
    struct stream *stream; /* the winner */
    struct buf proxy_reply;
    bool only_tls12;
};

static void resolve(struct dial *dial);

static void end_race(struct dial *dial)
{
    timer_stop(&dial->head_start);
    for (size_t i = 0; i < dial->started; i++)
        stream_close(dial->racers[i].stream);
    dial->started = dial->lost = 0;
}

void dial_cancel(struct dial *dial)
{
    end_race(dial);
    stream_close(dial->stream);
    deferred_cancel(&dial->resolving);
    timer_free(&dial->deadline);
    timer_free(&dial->head_start);
    buf_free(&dial->proxy_reply);
    free(dial);
}

static void finish(struct dial *dial, const struct net_failure *failure)
{
    dial_callback *done = dial->done;
    void *context = dial->context;
    struct stream *stream = failure ? NULL : dial->stream;
    if (stream)
        dial->stream = NULL;
    dial_cancel(dial);
    done(context, stream, failure);
}

static const char *role(const struct dial *dial)
{
    return dial->destination->proxy ? "the proxy " : "";
}

static void on_ready(void *dial)
{
    finish(dial, NULL);
}

static void on_end(void *context, const struct net_failure *failure)
{
    struct dial *dial = context;
    struct tls_memory *memory = &dial->destination->tls_memory;
    tls_memory_forget_ticket(memory);
    if (failure->fault == NET_TLS_SIGNATURE && !dial->only_tls12) {
        /* A TLS 1.2 server that insists on PSS: a hello capped at 1.2 does not offer it. */
        memory->only_tls12 = true;
        stream_close(dial->stream);
        dial->stream = NULL;
        resolve(dial);
        return;
    }
    memory->only_tls12 = false;
    struct net_failure cut;
    if (failure->fault == NET_CLOSED || failure->fault == NET_RESET)
        failure = net_fail(&cut, NET_RESET, "the connection ended during the TLS handshake (%s)", failure->text);
    finish(dial, failure);
}

static void start_tls(struct dial *dial)
{
    struct destination *destination = dial->destination;
    dial->only_tls12 = destination->tls_memory.only_tls12;
    stream_start_tls(dial->stream, tls_connect(destination->tls, destination->url.host, &destination->tls_memory));
}

static void on_proxy_data(void *context, struct str bytes)
{
    struct dial *dial = context;
    buf_add(&dial->proxy_reply, bytes);
    struct str reply = buf_str(&dial->proxy_reply);
    if (!str_contains(reply, "\r\n\r\n") && reply.len < MAX_PROXY_REPLY)
        return;
    struct str status = str_trim(str_cut(&reply, '\n'));
    struct net_failure failure;
    if (str_starts(str_cut(&status, ' '), "HTTP/1.") && str_starts(status, "2") && str_ends(reply, "\r\n"))
        start_tls(dial);
    else
        finish(dial, net_fail(&failure, NET_PROXY, "the proxy %s refused a tunnel: %.*s",
                              dial->destination->proxy->url.authority, STR_ARG(str_head(status, 80))));
}

static void request_tunnel(struct dial *dial)
{
    const struct url *url = &dial->destination->url;
    const char *port = url->port == 443 ? ":443" : "";
    struct buf request = {0};
    buf_printf(&request, "CONNECT %s%s HTTP/1.1\r\nHost: %s%s\r\n%s\r\n", url->authority, port, url->authority, port,
               dial->destination->proxy->authorization);
    dial->proxy_reply.len = 0;
    stream_write(dial->stream, buf_str(&request));
    buf_free(&request);
}

static void on_won(void *context)
{
    static const struct stream_handler handler = {.on_ready = on_ready, .on_data = on_proxy_data, .on_end = on_end};
    struct racer *racer = context;
    struct dial *dial = racer->dial;
    dial->stream = racer->stream;
    racer->stream = NULL;
    end_race(dial);
    stream_set_handler(dial->stream, &handler, dial);
    if (!dial->destination->tls)
        finish(dial, NULL);
    else if (dial->destination->proxy)
        request_tunnel(dial);
    else
        start_tls(dial);
}

static void on_lost(void *context, const struct net_failure *failure);

static void start_racer(void *context)
{
    /* A winner gets its next handler before any data can arrive. */
    static const struct stream_handler handler = {.on_ready = on_won, .on_data = on_proxy_data, .on_end = on_lost};
    struct dial *dial = context;
    if (dial->started == dial->addresses.count)
        return;
    struct racer *racer = &dial->racers[dial->started];
    *racer = (struct racer){dial, stream_connect(&dial->addresses.at[dial->started++].any, &handler, racer)};
    timer_start(&dial->head_start, HEAD_START_MS, start_racer, dial);
}

static void on_lost(void *context, const struct net_failure *failure)
{
    struct dial *dial = ((struct racer *)context)->dial;
    const struct dns_name *name = &dial->destination->name;
    struct net_failure all;
    if (++dial->lost < dial->addresses.count)
        start_racer(dial);
    else
        finish(dial, net_fail(&all, NET_CONNECT, "cannot connect to %s%s port %u: %s", role(dial), name->host,
                              name->port, failure->text));
}

static void on_resolved(void *context)
{
    struct dial *dial = context;
    const struct dns_name *name = &dial->destination->name;
    struct net_failure failure;
    dial->addresses = name->addresses;
    if (dial->addresses.count > 0)
        start_racer(dial);
    else
        finish(dial, net_fail(&failure, NET_DNS, "cannot resolve %s%s: %s", role(dial), name->host, name->error));
}

static void resolve(struct dial *dial)
{
    dns_resolve(&dial->destination->name, &dial->resolving, on_resolved, dial);
}

static void on_deadline(void *context)
{
    struct dial *dial = context;
    const char *stage = dial->stream ? "setting up TLS with" : dial->started ? "connecting to" : "resolving";
    struct net_failure failure;
    finish(dial, net_fail(&failure, NET_TIMEOUT, "timed out after %" PRIu64 " s %s %s%s", dial->timeout_ms / 1000,
                          stage, role(dial), dial->destination->name.host));
}

struct dial *dial_start(struct destination *destination, uint64_t timeout_ms, dial_callback *done, void *context)
{
    struct dial *dial = NEW(struct dial);
    *dial = (struct dial){.destination = destination, .done = done, .context = context, .timeout_ms = timeout_ms};
    timer_start(&dial->deadline, timeout_ms, on_deadline, dial);
    resolve(dial);
    return dial;
}
