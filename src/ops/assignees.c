/* An edit with an assignee that the forge refuses is left half done, with the old assignees gone. So they are checked
 * first. */
#include "base/suggest.h"
#include "engine/fetch.h"
#include "ops/names.h"

struct vetting {
    const struct json *user; /* the one being checked, in its list */
    bool *has_outsider;
    struct response offered, account, organization, repository;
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
        if (vetting->has_outsider)
            *vetting->has_outsider = true;
        vetting->user = vetting->user->next;
        return then(find_outsider);
    }
    struct suggestion suggestion = {.given = vetting->user->text};
    json_each (member, vetting->offered.json)
        suggest_offer(&suggestion, json_get_str(member, "login"));
    return call_fail(call, "%s is %snot a user who can be assigned in %s.%s Nothing was changed.",
                     quoted(call->arena, suggestion.given), is_organization ? "an organisation, " : "",
                     call_repository(call), suggest_sentence(call->arena, &suggestion));
}

static bool is_offered(const struct vetting *vetting)
{
    json_each (member, vetting->offered.json)
        if (str_equal_nocase(json_get_str(member, "login"), vetting->user->text))
            return true;
    return false;
}

static struct next find_outsider(struct call *call)
{
    struct vetting *vetting = STATE_OF(call, struct vetting);
    const struct outcome *outcome = &vetting->offered.outcome;
    /* A token with only the issue scope may assign users, but neither list them nor read the repository. */
    if (outcome->error && outcome->status != HTTP_STATUS_FORBIDDEN)
        return call_fail_with(call, outcome);
    while (vetting->user && is_offered(vetting))
        vetting->user = vetting->user->next;
    if (!vetting->user)
        return done();
    /* Filters take this for oneself, but here it could be a stranger's name. */
    if (str_is_nocase(vetting->user->text, "me"))
        return call_fail(call,
                         "To assign yourself, give your user name, which get_server_info shows. Nothing was changed.");
    const struct var *vars = VARS({"assignee", vetting->user->text.data}, {"org", vetting->user->text.data});
    /* This filter shows whether a user exists, and needs no scope for users. */
    call_fetch(call, &(struct request){ENDPOINT_ISSUES, vars, .page = 1, .page_size = 1, .optional = true},
               &vetting->account);
    call_fetch(call, &(struct request){ENDPOINT_ORG, vars, .optional = true}, &vetting->organization);
    if (!outcome->error && !vetting->repository.json)
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &vetting->repository);
    return then(judge_outsider);
}

static struct next list_offered(struct call *call)
{
    struct vetting *vetting = STATE_OF(call, struct vetting);
    call_fetch(call, &(struct request){ENDPOINT_ASSIGNEES, .optional = true}, &vetting->offered);
    return then(find_outsider);
}

void call_check_assignees(struct call *call, const struct json *users, bool *has_outsider)
{
    struct vetting *vetting =
        ARENA_MAKE(call->arena, struct vetting, .user = json_first(users), .has_outsider = has_outsider);
    if (vetting->user)
        call_spawn(call, list_offered, vetting, NULL);
}

static struct next prepare_assignees(struct call *call)
{
    const struct preparation *preparation = STATE_OF(call, struct preparation);
    call_check_assignees(call, preparation->value, NULL);
    return done();
}

const struct param param_assignees = {"assignees",
                                      .list = true,
                                      .check = check_user_name,
                                      .prepare = prepare_assignees,
                                      .confirm = "assignees",
                                      .clear_with = "\"assignees\":[]"};
