/* The rate limits, by account and by address. */
#include <inttypes.h>

#include "auth/auth.h"
#include "base/log.h"
#include "engine/call.h"

bool admission_spend(struct admission *admission, int64_t requests)
{
    if (!admission->metered)
        return true;
    struct rate rate = {auth_config(admission->auth)->limits.requests_per_minute, MINUTE};
    int64_t wait = rate_limit_spend(&admission->auth->requests, str_of(admission->caller.account), requests, rate);
    if (wait > 0)
        http_refuse_for(admission->exchange, HTTP_STATUS_TOO_MANY_REQUESTS, wait,
                        arena_printf(&admission->exchange->arena,
                                     "The limit of %" PRId64 " requests a minute is reached; try again in %" PRId64
                                     " s",
                                     rate.most, wait));
    return wait == 0;
}

static bool is_proxy(const struct daemon_config *config, const struct in6_addr *address)
{
    for (size_t i = 0; i < config->proxy_count; i++)
        if (ip_in_range(address, &config->proxies[i]))
            return true;
    return false;
}

const char *auth_client_address(const struct auth *auth, struct server_exchange *exchange)
{
    struct buf *joined = arena_buf(&exchange->arena);
    for (struct str lines = buf_str(&exchange->request->headers.lines), value;
         http_header_next(&lines, "x-forwarded-for", &value);)
        buf_join(joined, ",", value);
    /* Each proxy appends whom it heard from, so only the end of the list can be believed. */
    struct in6_addr address = http_peer(exchange), previous;
    for (struct str hops = buf_str(joined); hops.len > 0 && is_proxy(auth_config(auth), &address); address = previous) {
        const char *comma = memrchr(hops.data, ',', hops.len);
        size_t start = comma ? (size_t)(comma - hops.data) + 1 : 0;
        if (!ip_parse(str_trim(str_skip(hops, start)), &previous))
            break;
        hops.len = comma ? start - 1 : 0;
    }
    return ip_subscriber(&exchange->arena, address);
}

void auth_refuse(struct auth *auth, struct server_exchange *exchange, int status, const char *message)
{
    const char *address = auth_client_address(auth, exchange);
    int64_t wait = rate_limit_spend(&auth->rejections, str_of(address), 1,
                                    (struct rate){auth_config(auth)->limits.rejected_per_minute, MINUTE});
    if (wait > 0) {
        http_refuse_for(exchange, HTTP_STATUS_TOO_MANY_REQUESTS, wait,
                        arena_printf(&exchange->arena, "Too many rejected requests from this address. %s", message));
        return;
    }
    log_info("rejected a request from %s: %s", address, message);
    auth_respond_error(auth, exchange, status, message);
}

const char *auth_call_denial(struct auth *auth, const struct call *call)
{
    if (auth_caller_is_revoked(auth, call->arena, call->caller))
        return "the caller's token has expired or was revoked";
    if (strcmp(call->tool->name, "create_repo") != 0 || call->caller->kind == CALLER_OPERATOR)
        return NULL;
    struct rate rate = {auth_config(auth)->limits.create_repo_per_hour, HOUR};
    int64_t wait = rate_limit_spend(&auth->creations, str_of(call->caller->account), 1, rate);
    if (wait == 0)
        return NULL;
    return arena_printf(call->arena,
                        "the limit of %" PRId64 " new repositories an hour is reached; try again in %" PRId64 " min",
                        rate.most, (wait + MINUTE - 1) / MINUTE);
}
