#include "ops/reassign.h"

#include "ops/issue_changes.h"
#include "ops/names.h"

const struct param param_new_assignees = {"assignees", .list = true, .check = check_user_name, .confirm = "assignees",
                                          .clear_with = "\"assignees\":[]"};

struct trial {
    bool is_needed;
    struct issue_change change;
};

static struct next judge_trial(struct call *call)
{
    const struct outcome *outcome = &STATE_OF(call, struct trial)->change.outcome;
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
    struct trial *trial = STATE_OF(call, struct trial);
    if (trial->is_needed)
        call_change_issue(call, &trial->change, "add_assignees", arg(call, "assignees"));
    return then(judge_trial);
}

static struct next check_users(struct call *call)
{
    call_check_assignees(call, arg(call, "assignees"), &CALL_STATE(call, struct trial)->is_needed);
    return then(try_adding);
}

void call_secure_assignees(struct call *call)
{
    call_spawn(call, check_users, NULL, NULL);
}
