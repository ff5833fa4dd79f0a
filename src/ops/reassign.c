#include "ops/reassign.h"

#include "ops/issue_changes.h"

static struct next judge_trial(struct call *call)
{
    const struct outcome *outcome = &STATE_OF(call, struct issue_change)->outcome;
    if (outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR)
        return call_fail(call,
                         "The forge failed to add the assignees, as it does when one has no access to %s. Others of "
                         "them may have been added; nobody was unassigned, and no other field was changed.",
                         call_repository(call));
    return outcome->error ? call_fail_with(call, outcome) : done();
}

/* Only trying tells whether the forge takes somebody who is no member. Adding them to the present assignees can lose
 * nothing. */
static struct next try_adding(struct call *call)
{
    struct issue_change *change = CALL_STATE(call, struct issue_change);
    *change =
        (struct issue_change){arg_int(call, "index"), .add_assignees = {arg(call, "assignees")}, .is_locked = true};
    call_change_issues(call, change, 1);
    return then(judge_trial);
}

void call_secure_assignees(struct call *call)
{
    if (arg(call, "assignees") && !json_get(call->wire, "assignees"))
        call_spawn(call, try_adding, NULL, NULL);
}
