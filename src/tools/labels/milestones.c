#include "base/suggest.h"
#include "engine/rest.h"
#include "ops/names.h"
#include "ops/params.h"
#include "tools/catalog.h"

static const struct param param_milestone_title = {"title", .check = check_title, .confirm = "title"};
static const struct param param_name = {"name", .description = "Part of the title"};
static const struct param param_description = {"description", PARAM_TEXT, .confirm = "description",
                                               .clear_with = "\"description\":\"\""};
static const struct param param_due_on = {"due_on", PARAM_DATE, .confirm = "due_on",
                                          .clear_with = "\"due_on\":\"1970-01-01T00:00:00Z\""};

static const struct param param_edited = {"id", .description = "Title or id", .numbered = true, .exact = true,
                                          .local = true};

struct milestone_write {
    struct names milestones;
    struct preparation due_on; /* run here, so that the forge's time zone is read beside the milestones */
};

/* The forge allows two milestones of one title, which then no longer names either. */
static struct next write_unless_taken(struct call *call)
{
    const struct milestone_write *write = STATE_OF(call, struct milestone_write);
    const struct names *milestones = &write->milestones;
    const struct json *edited = arg(call, "id") ? names_find_own(call, milestones, arg_str(call, "id")) : NULL;
    struct str title = arg_str(call, "title");
    if (call->outcome.error)
        return done();
    if (title.len > 0 && names_count(milestones, title) > 0 && !str_equal_nocase(title, json_get_str(edited, "name")))
        return call_fail(call, "%s already has a milestone %s, open or closed: see get_milestone. Nothing was changed.",
                         call_repository(call), quoted(call->arena, title));
    /* Gitea erases the due date in an edit that does not repeat it. */
    const struct json *due_on = write->due_on.wire ? write->due_on.wire : json_get(edited, "due_on");
    if (due_on)
        json_set(call->wire, param_due_on.name, json_copy(call->arena, due_on));
    struct request request = rest_request(call);
    request.vars = VARS({"id", json_get_cstr(edited, "id")});
    return rest_send(call, &request);
}

static struct next write_milestone(struct call *call)
{
    struct milestone_write *write = CALL_STATE(call, struct milestone_write);
    call_read_milestones(call, &write->milestones);
    write->due_on = (struct preparation){&param_due_on, arg(call, param_due_on.name)};
    if (write->due_on.value)
        call_spawn(call, prepare_due_date, &write->due_on, NULL);
    return then(write_unless_taken);
}

/* One lock for all of a repository's milestones, since a rename concerns two titles. */
static const struct tool_lock milestones_lock = {"milestones"};

static const struct tool tools[] = {
    {
        .name = "list_milestones",
        .summary = "List a repository's milestones, with their due dates and issue counts.",
        .keywords = "roadmap sprint upcoming",
        .optional = PARAMS(&param_state_filter, &param_name),
        .endpoint = ENDPOINT_MILESTONES,
    },
    {
        .name = "get_milestone",
        .summary = "Read one milestone with its description.",
        .keywords = "progress due sprint details",
        .required = PARAMS(&param_milestone_id),
        .endpoint = ENDPOINT_MILESTONE,
    },
    {
        .name = "create_milestone",
        .summary = "Create a milestone.",
        .keywords = "sprint deadline due plan",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_milestone_title),
        .optional = PARAMS(&param_description, &param_due_on, &param_state),
        .endpoint = ENDPOINT_CREATE_MILESTONE,
        .lock = &milestones_lock,
        .start = write_milestone,
    },
    {
        .name = "edit_milestone",
        .summary = "Change, close or reopen a milestone. Only the given fields change.",
        .keywords = "close reopen deadline due date change move postpone",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_edited),
        .optional = PARAMS(&param_milestone_title, &param_description, &param_due_on, &param_state, &param_clear),
        .endpoint = ENDPOINT_EDIT_MILESTONE,
        .is_edit = true,
        .lock = &milestones_lock,
        .start = write_milestone,
    },
    {
        .name = "delete_milestone",
        .summary = "Delete a milestone. Its issues stay, without one.",
        .keywords = "sprint",
        .effect = EFFECT_DESTRUCTIVE,
        .idempotent = true,
        .required = PARAMS(&param_milestone_id),
        .endpoint = ENDPOINT_DELETE_MILESTONE,
    },
};

const struct tool_group tools_milestones = TOOL_GROUP("labels", tools);
