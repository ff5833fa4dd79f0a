#include "ops/reassign.h"

#include "ops/assignees.h"
#include "ops/issue_changes.h"
#include "ops/names.h"

const struct param param_new_assignees = {"assignees",
                                          .list = true,
                                          .check = check_user_name,
                                          .prepare = prepare_assignees,
                                          .confirm = "assignees",
                                          .clear_with = "\"assignees\":[]"};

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

/* Adding them beside the present ones can lose nothing. */
static struct next try_adding(struct call *call)
{
    struct issue_change *change = CALL_STATE(call, struct issue_change);
    change->is_locked = true;
    call_change_issue(call, change, "add_assignees", arg(call, "assignees"));
    return then(judge_trial);
}

void call_secure_assignees(struct call *call)
{
    if (arg(call, "assignees") && !json_get(call->wire, "assignees"))
        call_spawn(call, try_adding, NULL, NULL);
}
