#include "base/suggest.h"
#include "ops/edit.h"
#include "ops/names.h"
#include "ops/params.h"
#include "tools/catalog.h"

static const struct param param_name = {"name", .description = "Part of the title"};
static const struct param param_description = {"description", PARAM_TEXT, .confirm = "description",
                                               .clear_with = "\"description\":\"\""};
static const struct param param_due_on = {"due_on", PARAM_TIME, .confirm = "due_on",
                                          .clear_with = "\"due_on\":\"1970-01-01T00:00:00Z\""};

/* The forge allows two milestones of one title, which then no longer names either. */
static struct next refuse_taken_title(struct call *call)
{
    struct str title = arg_str(call, "title");
    if (names_count(STATE_OF(call, struct names), title) == 0)
        return done();
    return call_fail(call, "%s already has a milestone %s, open or closed: see get_milestone. Nothing was changed.",
                     call_repository(call), quoted(call->arena, title));
}

static struct next check_title_is_free(struct call *call)
{
    call_read_milestones(call, CALL_STATE(call, struct names));
    return then(refuse_taken_title);
}

static struct next create_milestone(struct call *call)
{
    call_spawn(call, check_title_is_free, NULL, NULL);
    return then(rest_run);
}

static struct next send_edit(struct call *call)
{
    const struct response *current = STATE_OF(call, struct response);
    const struct json *due_on = json_get(current->json, "due_on");
    if (due_on)
        json_set(call->wire, param_due_on.name, json_copy(call->arena, due_on));
    return rest_run(call);
}

static struct next edit_milestone(struct call *call)
{
    struct response *current = CALL_STATE(call, struct response);
    if (!edit_has_change(call))
        return done();
    /* By now, "id" is the present title. */
    if (arg(call, "title") && !str_equal_nocase(arg_str(call, "title"), arg_str(call, "id")))
        call_spawn(call, check_title_is_free, NULL, NULL);
    /* Gitea erases the due date in an edit that does not repeat it. */
    if (!arg_cleared(call, param_due_on.name) && !arg(call, param_due_on.name))
        call_fetch(call, &(struct request){ENDPOINT_MILESTONE}, current);
    return then(send_edit);
}

static const struct tool tools[] = {
    {
        .name = "list_milestones",
        .summary = "List a repository's milestones, with their due dates and issue counts.",
        .optional = PARAMS(&param_state_filter, &param_name),
        .endpoint = ENDPOINT_MILESTONES,
    },
    {
        .name = "get_milestone",
        .summary = "Read one milestone with its description.",
        .required = PARAMS(&param_milestone_id),
        .endpoint = ENDPOINT_MILESTONE,
    },
    {
        .name = "create_milestone",
        .summary = "Create a milestone.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_title),
        .optional = PARAMS(&param_description, &param_due_on, &param_state),
        .endpoint = ENDPOINT_CREATE_MILESTONE,
        .start = create_milestone,
    },
    {
        .name = "edit_milestone",
        .summary = "Change, close or reopen a milestone. Only the given fields change.",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_milestone_id),
        .optional = PARAMS(&param_title, &param_description, &param_due_on, &param_state, &param_clear),
        .endpoint = ENDPOINT_EDIT_MILESTONE,
        .start = edit_milestone,
    },
    {
        .name = "delete_milestone",
        .summary = "Delete a milestone. Its issues stay, without one.",
        .effect = EFFECT_DESTRUCTIVE,
        .idempotent = true,
        .required = PARAMS(&param_milestone_id),
        .endpoint = ENDPOINT_DELETE_MILESTONE,
    },
};

const struct tool_group tools_milestones = TOOL_GROUP("labels", tools);
