#include "engine/refusal.h"

#include "engine/fetch.h"
#include "forge/quirks.h"

struct inquiry {
    struct refusal refusal;
    struct response repository;
};

static struct next explain(struct call *call)
{
    const struct inquiry *inquiry = STATE_OF(call, struct inquiry);
    const struct refusal *refusal = &inquiry->refusal;
    const struct outcome *probe = &inquiry->repository.outcome;
    struct outcome *outcome = refusal->outcome;
    if (probe->error && probe->status == 0) {
        *outcome = *probe;
        return done();
    }
    outcome->message = forge_message(call->arena, refusal->body);
    outcome->cause = forge_cause(outcome->message);
    bool is_limited = outcome->status == HTTP_STATUS_TOO_MANY_REQUESTS || outcome->cause == CAUSE_SECONDARY_RATE_LIMIT;
    if (is_limited && outcome->retry_after < 0 && forge_has_quirk(call->forge, QUIRK_RATE_LIMIT_LASTS_A_MINUTE)) {
        outcome->retry_after = 60;
        if (call->etag_cache)
            call->etag_cache->pause_seconds = MAX(call->etag_cache->pause_seconds, outcome->retry_after);
    }
    outcome->retryable = outcome->status == HTTP_STATUS_TOO_MANY_REQUESTS ||
                         outcome->status >= HTTP_STATUS_INTERNAL_SERVER_ERROR ||
                         (outcome->status == HTTP_STATUS_FORBIDDEN && outcome->retry_after >= 0);
    outcome->error =
        probe->status == HTTP_STATUS_NOT_FOUND
            ? forge_explain_missing_repository(call->arena, refusal->attempt)
            : forge_explain_status(call->arena, refusal->attempt, outcome->status, refusal->body, outcome->retry_after);
    return done();
}

/* A missing repository and a missing thing in it give the same 404, so the repository itself is asked for. */
static struct next probe_repository(struct call *call)
{
    struct inquiry *inquiry = STATE_OF(call, struct inquiry);
    const struct refusal *refusal = &inquiry->refusal;
    if (refusal->outcome->status != HTTP_STATUS_NOT_FOUND || !refusal->attempt->repository ||
        !str_starts(refusal->body, "{"))
        return then(explain);
    call->etag_cache = NULL;
    if (strcmp(refusal->endpoint->path, "~") == 0)
        inquiry->repository.outcome.status = HTTP_STATUS_NOT_FOUND;
    else
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY, .optional = true}, &inquiry->repository);
    return then(explain);
}

void call_explain_refusal(struct call *call, const struct refusal *refusal)
{
    call_spawn(call, probe_repository, ARENA_MAKE(call->arena, struct inquiry, .refusal = *refusal), NULL);
}
