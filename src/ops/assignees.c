#include "ops/assignees.h"

#include "base/suggest.h"
#include "ops/names.h"

struct vetting {
    const struct json *user; /* the one being checked, in its list */
    struct assignable *assignable;
    struct response account, organization, repository;
};

static struct next find_outsider(struct call *call);

/* Anybody can be assigned in a public repository, though the forge offers only its members. */
static struct next judge_outsider(struct call *call)
{
    struct vetting *vetting = STATE_OF(call, struct vetting);
    const struct outcome *outcome = &vetting->account.outcome;
    if (outcome->error && outcome->cause != CAUSE_NO_SUCH_USER)
        return call_fail_with(call, outcome);
    bool is_organization = !vetting->organization.outcome.error;
    bool is_private = json_get(vetting->repository.json, "private") || json_get(vetting->repository.json, "internal");
    if (!outcome->error && !is_organization && !is_private) {
        vetting->assignable->has_outsider = true;
        vetting->user = vetting->user->next;
        return then(find_outsider);
    }
    struct suggestion suggestion = {.given = vetting->user->text};
    json_each (member, vetting->assignable->offered.json)
        suggest_offer(&suggestion, json_get_str(member, "login"));
    return call_fail(call, "%s is %snot a user who can be assigned in %s.%s Nothing was changed.",
                     quoted(call->arena, suggestion.given), is_organization ? "an organisation, " : "",
                     call_repository(call), suggest_sentence(call->arena, &suggestion));
}

bool assignable_offers(const struct assignable *assignable, struct str user)
{
    json_each (member, assignable->offered.json)
        if (str_equal_nocase(json_get_str(member, "login"), user))
            return true;
    return false;
}

static struct next find_outsider(struct call *call)
{
    struct vetting *vetting = STATE_OF(call, struct vetting);
    const struct outcome *outcome = &vetting->assignable->offered.outcome;
    /* A token with only the issue scope may assign users, but neither list them nor read the repository. */
    if (outcome->error && outcome->status != HTTP_STATUS_FORBIDDEN)
        return call_fail_with(call, outcome);
    while (vetting->user && assignable_offers(vetting->assignable, vetting->user->text))
        vetting->user = vetting->user->next;
    if (!vetting->user)
        return done();

    const struct var *vars = VARS({"assignee", vetting->user->text.data}, {"org", vetting->user->text.data});
    /* This filter shows whether a user exists, and needs no scope for users. */
    call_fetch(call, &(struct request){ENDPOINT_ISSUES, vars, .page = 1, .page_size = 1, .optional = true},
               &vetting->account);
    call_fetch(call, &(struct request){ENDPOINT_ORG, vars, .optional = true}, &vetting->organization);
    if (!outcome->error && !vetting->repository.json)
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &vetting->repository);
    return then(judge_outsider);
}

void call_read_assignable(struct call *call, struct assignable *assignable)
{
    call_fetch(call, &(struct request){ENDPOINT_ASSIGNEES, .optional = true}, &assignable->offered);
}

void call_check_assignees(struct call *call, struct assignable *assignable, const struct json *users)
{
    if (json_first(users))
        call_spawn(call, find_outsider, ARENA_MAKE(call->arena, struct vetting, users->first, assignable), NULL);
}

struct candidates {
    struct assignable assignable;
    const char *own_name;
};

static struct next send_members(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    const struct candidates *candidates = preparation->state;
    preparation->wire = candidates->assignable.has_outsider ? NULL : json_copy(call->arena, preparation->value);
    return done();
}

static struct next check_candidates(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    struct candidates *candidates = preparation->state;
    replace_me(preparation->value, candidates->own_name);
    call_check_assignees(call, &candidates->assignable, preparation->value);
    return then(send_members);
}

/* Replaces "me" and checks each user. It sets `wire` only if all are members, which call_secure_assignees goes by. */
static struct next prepare_assignees(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    struct candidates *candidates = preparation->state = ARENA_NEW(call->arena, struct candidates);
    call_read_assignable(call, &candidates->assignable);
    if (includes_me(preparation->value))
        call_read_own_name(call, &candidates->own_name);
    return then(check_candidates);
}

const struct param param_assignees = {"assignees",
                                      .list = true,
                                      .check = check_user_name,
                                      .prepare = prepare_assignees,
                                      .confirm = "assignees",
                                      .clear_with = "\"assignees\":[]"};
