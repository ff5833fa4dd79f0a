/*  refusal --> read the repository --> (could the token be limited to other repositories?) --> explain */
#include "engine/refusal.h"

#include "base/suggest.h"
#include "engine/fetch.h"
#include "engine/flavour.h"
#include "forge/quirks.h"

struct suspicion {
    bool *may_be_limited;
    struct response scope;
    struct outcome flavour;
};

static bool forge_limits_tokens(const struct call *call)
{
    return forge_knows_flavour(call->forge) && forge_has_quirk(call->forge, QUIRK_TOKENS_FOR_CHOSEN_REPOSITORIES);
}

static struct next judge_token(struct call *call)
{
    const struct suspicion *suspicion = STATE_OF(call, struct suspicion);
    *suspicion->may_be_limited = suspicion->scope.outcome.status == HTTP_STATUS_FORBIDDEN && forge_limits_tokens(call);
    return done();
}

static struct next learn_flavour_if_suspect(struct call *call)
{
    struct suspicion *suspicion = STATE_OF(call, struct suspicion);
    if (suspicion->scope.outcome.status == HTTP_STATUS_FORBIDDEN && flavour_is_due(call))
        call_spawn(call, flavour_detect, NULL, &suspicion->flavour);
    return then(judge_token);
}

/* A limited token cannot have the scope read:user. */
static struct next probe_user_scope(struct call *call)
{
    call->etag_cache = NULL;
    call_fetch(call, &(struct request){ENDPOINT_USER_SCOPE, .optional = true, .tolerate = HTTP_STATUS_FORBIDDEN},
               &STATE_OF(call, struct suspicion)->scope);
    return then(learn_flavour_if_suspect);
}

/* Finds out whether the token could be one that is limited to chosen repositories. No route says so for certain. */
static void call_suspect_token_limit(struct call *call, bool *may_be_limited)
{
    *may_be_limited = false;
    if (!forge_knows_flavour(call->forge) || forge_limits_tokens(call))
        call_spawn(call, probe_user_scope, ARENA_MAKE(call->arena, struct suspicion, may_be_limited), NULL);
}

struct inquiry {
    struct refusal refusal;
    struct response repository;
    struct feature_denial denial;
    const char *if_limited; /* what to say if the token may be limited to chosen repositories */
    bool may_be_limited;
};

static const char *describe_status(struct call *call, const struct refusal *refusal)
{
    const struct outcome *outcome = refusal->outcome;
    bool is_missing = outcome->status == HTTP_STATUS_NOT_FOUND && str_starts(refusal->body, "{");
    /* For a missing ref, Forgejo's whole complaint is the name that was asked for, and Gitea's adds nothing to it. */
    struct str complaint = str_of(outcome->message);
    str_take_prefix(&complaint, "commit doesn't exist: ");
    bool only_repeats = is_missing && str_ends(str_of(refusal->attempt->subject), quoted(call->arena, complaint));
    const char *text = forge_explain_status(call->arena, refusal->attempt, outcome->status,
                                            only_repeats ? STR("{}") : refusal->body, outcome->retry_after);
    return is_missing && refusal->endpoint->id == ENDPOINT_PULL && forge_is_native(call->forge)
               ? arena_printf(call->arena, "%s The number may be an issue's: see get_issue.", text)
               : text;
}

static const char *describe(struct call *call, const struct inquiry *inquiry)
{
    const struct refusal *refusal = &inquiry->refusal;
    const struct forge_attempt *attempt = refusal->attempt;
    int status = refusal->outcome->status;
    if (inquiry->repository.outcome.status == HTTP_STATUS_NOT_FOUND)
        return forge_explain_missing_repository(call->arena, attempt);
    if (!inquiry->denial.cause)
        return describe_status(call, refusal);
    /* The routes of issues serve pull requests too, so the number may simply be wrong. */
    if (status == HTTP_STATUS_NOT_FOUND && attempt->subject && feature_of(refusal->endpoint->id) == FEATURE_ISSUES)
        return arena_printf(call->arena, "Not found: %s. %s", attempt->subject, inquiry->denial.sentence);
    return inquiry->denial.sentence;
}

static struct next explain(struct call *call)
{
    const struct inquiry *inquiry = STATE_OF(call, struct inquiry);
    struct outcome *outcome = inquiry->refusal.outcome;
    bool is_limited = outcome->status == HTTP_STATUS_TOO_MANY_REQUESTS || outcome->cause == CAUSE_SECONDARY_RATE_LIMIT;
    if (is_limited && outcome->retry_after < 0 && forge_has_quirk(call->forge, QUIRK_RATE_LIMIT_LASTS_A_MINUTE)) {
        outcome->retry_after = 60;
        if (call->etag_cache)
            call->etag_cache->pause_seconds = MAX(call->etag_cache->pause_seconds, outcome->retry_after);
    }
    outcome->retryable = outcome->status == HTTP_STATUS_TOO_MANY_REQUESTS ||
                         (outcome->status >= HTTP_STATUS_INTERNAL_SERVER_ERROR && !inquiry->denial.cause) ||
                         (outcome->status == HTTP_STATUS_FORBIDDEN && outcome->retry_after >= 0);
    outcome->cause = inquiry->denial.cause ? inquiry->denial.cause : outcome->cause;
    outcome->error = describe(call, inquiry);
    if (inquiry->may_be_limited)
        outcome->error = arena_printf(call->arena, "%s %s", outcome->error, inquiry->if_limited);
    return done();
}

static struct feature_denial denial_by_state(struct call *call, const struct inquiry *inquiry)
{
    const struct json *repository = inquiry->repository.json;
    enum feature feature = feature_of(inquiry->refusal.endpoint->id);
    int status = inquiry->refusal.outcome->status;
    /* An archive keeps its settings, labels and forks open, so it explains only the refusals of a feature. */
    bool is_write = inquiry->refusal.attempt->is_write && (feature || status == HTTP_STATUS_LOCKED) &&
                    (status != HTTP_STATUS_NOT_FOUND || feature == FEATURE_CODE);
    struct feature_denial denial = feature_denial(call->arena, repository, feature, is_write);
    if (!feature && status == HTTP_STATUS_NOT_FOUND && inquiry->refusal.attempt->is_write)
        denial = shared_feature_denial(call->arena, repository, inquiry->refusal.endpoint->id);
    if (denial.cause || status != HTTP_STATUS_NOT_FOUND || !json_get_bool(repository, "empty") ||
        (feature != FEATURE_CODE && feature != FEATURE_PULLS))
        return denial;
    return (struct feature_denial){CAUSE_EMPTY_REPOSITORY,
                                   arena_printf(call->arena, "The repository %s is empty: it has no commits yet.",
                                                inquiry->refusal.attempt->repository)};
}

/* What a token's limit would have to do with this refusal, or NULL. */
static const char *token_limit_advice(const struct call *call, const struct inquiry *inquiry)
{
    const struct outcome *outcome = inquiry->refusal.outcome;
    const struct json *repository = inquiry->repository.json;
    if (outcome->cause == CAUSE_MISSING_SCOPE)
        return strstr(outcome->message, ":repository") || strstr(outcome->message, ":issue")
                   ? NULL
                   : "A token that is limited to chosen repositories cannot have it.";
    bool is_shut_out = inquiry->repository.outcome.status == HTTP_STATUS_NOT_FOUND ||
                       (repository && outcome->status == HTTP_STATUS_FORBIDDEN &&
                        !json_get_bool(json_get(repository, "permissions"), "push"));
    if (inquiry->denial.cause)
        return NULL;
    /* Other tools only try such a route, and go on without it: they should not wait for this advice. */
    if (outcome->cause == CAUSE_NEEDS_ADMIN && call->tool && call->tool->endpoint == inquiry->refusal.endpoint->id)
        return "A token that is limited to chosen repositories never has an administrator's rights, even an owner's.";
    return is_shut_out
               ? "If the token is limited to chosen repositories, this one is not among them: add it to a new token."
               : NULL;
}

static struct next judge_repository(struct call *call)
{
    struct inquiry *inquiry = STATE_OF(call, struct inquiry);
    const struct outcome *probe = &inquiry->repository.outcome;
    if (probe->error && probe->status == 0 && inquiry->refusal.outcome->status == HTTP_STATUS_NOT_FOUND) {
        *inquiry->refusal.outcome = *probe;
        return done();
    }
    inquiry->denial = denial_by_state(call, inquiry);
    inquiry->if_limited = inquiry->refusal.attempt->has_token ? token_limit_advice(call, inquiry) : NULL;
    if (inquiry->if_limited)
        call_suspect_token_limit(call, &inquiry->may_be_limited);
    return then(explain);
}

/* A missing repository, a feature that is off and a missing thing give the same 404. A write to a mirror or an archive
 * gives 403 or 423, as a lack of permission and a locked conversation do; Forgejo answers a commit to a mirror with
 * 500. */
static bool is_ambiguous(const struct refusal *refusal)
{
    const struct outcome *outcome = refusal->outcome;
    if (!refusal->attempt->repository || !str_starts(refusal->body, "{") || outcome->cause == CAUSE_MISSING_SCOPE)
        return false;
    return outcome->status == HTTP_STATUS_NOT_FOUND ||
           (refusal->attempt->is_write &&
            (outcome->status == HTTP_STATUS_FORBIDDEN || outcome->status == HTTP_STATUS_LOCKED ||
             (outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR &&
              feature_of(refusal->endpoint->id) == FEATURE_CODE)));
}

static struct next probe_repository(struct call *call)
{
    struct inquiry *inquiry = STATE_OF(call, struct inquiry);
    const struct refusal *refusal = &inquiry->refusal;
    refusal->outcome->message = forge_message(call->arena, refusal->body);
    refusal->outcome->cause = forge_cause(refusal->outcome->message);
    if (!is_ambiguous(refusal))
        return then(judge_repository);
    call->etag_cache = NULL;
    const char *name = refusal->attempt->repository, *slash = strrchr(name, '/');
    if (refusal->endpoint->id == ENDPOINT_REPOSITORY)
        inquiry->repository.outcome.status = HTTP_STATUS_NOT_FOUND;
    else
        call_fetch(
            call,
            &(struct request){ENDPOINT_REPOSITORY,
                              VARS({"owner", arena_cstr(call->arena, (struct str){name, (size_t)(slash - name)})},
                                   {"repo", slash + 1}),
                              .optional = true, .tolerate = HTTP_STATUS_NOT_FOUND},
            &inquiry->repository);
    return then(judge_repository);
}

void call_explain_refusal(struct call *call, const struct refusal *refusal)
{
    call_spawn(call, probe_repository, ARENA_MAKE(call->arena, struct inquiry, .refusal = *refusal), NULL);
}

bool require_feature(struct call *call, const struct json *repository, enum feature feature)
{
    struct feature_denial denial = feature_denial(call->arena, repository, feature, call->tool->effect != EFFECT_READ);
    if (denial.cause)
        call_fail_with(call, &(struct outcome){denial.sentence, .cause = denial.cause});
    return !denial.cause;
}

struct requirement {
    enum feature feature;
    struct response repository;
};

static struct next judge_requirement(struct call *call)
{
    const struct requirement *requirement = STATE_OF(call, struct requirement);
    const struct outcome *outcome = &requirement->repository.outcome;
    if (outcome->error && outcome->cause != CAUSE_MISSING_SCOPE)
        return call_fail_with(call, outcome);
    require_feature(call, requirement->repository.json, requirement->feature);
    return done();
}

static struct next read_repository(struct call *call)
{
    call_fetch(call, &(struct request){ENDPOINT_REPOSITORY, .optional = true},
               &STATE_OF(call, struct requirement)->repository);
    return then(judge_requirement);
}

void call_require_feature(struct call *call, enum feature feature)
{
    call_spawn(call, read_repository, ARENA_MAKE(call->arena, struct requirement, feature), NULL);
}
