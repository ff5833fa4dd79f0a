#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "forge/quirks.h"
#include "ops/access.h"
#include "ops/branches.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/rows.h"
#include "tools/catalog.h"

static struct next answer_deleted(struct call *call)
{
    const struct response *doomed = STATE_OF(call, struct response);
    struct buf *out = reply_open(call);
    json_put_bool(out, "deleted", true);
    json_add_members(out, doomed->json);
    return reply_close(call);
}

static struct next send_deletion(struct call *call)
{
    call_fetch(call, &(struct request){call->tool->endpoint}, NULL);
    return then(answer_deleted);
}

/* Reads the thing first, to say what went: a branch or tag can be restored from its SHA. */
static struct next delete_existing(struct call *call)
{
    static const struct {
        enum endpoint_id deletion, reading;
        const char *fields[4];
    } things[] = {
        {ENDPOINT_DELETE_BRANCH, ENDPOINT_BRANCH, {"name", "sha"}},
        {ENDPOINT_DELETE_TAG, ENDPOINT_TAG, {"name", "sha"}},
        {ENDPOINT_DELETE_RELEASE, ENDPOINT_RELEASE, {"id", "name", "tag_name"}},

        {ENDPOINT_DELETE_REPOSITORY, ENDPOINT_REPOSITORY, {"full_name"}},
    };
    size_t i = 0;
    while (things[i].deletion != call->tool->endpoint)
        i++;
    call_fetch(call, &(struct request){things[i].reading, .fields = fields_named(things[i].reading, things[i].fields)},
               CALL_STATE(call, struct response));
    return then(send_deletion);
}

struct label_deletion {
    struct names labels;
    const struct json *label;
};

static struct next answer_label_deleted(struct call *call)
{
    struct buf *out = reply_open(call);
    json_put_bool(out, "deleted", true);
    row_put(out, STATE_OF(call, struct label_deletion)->label, WORDS("id", "name", "color"));
    return reply_close(call);
}

static struct next send_label_deletion(struct call *call)
{
    struct label_deletion *deletion = STATE_OF(call, struct label_deletion);
    deletion->label = names_find_own(call, &deletion->labels, arg_str(call, "id"));
    if (deletion->label)
        call_fetch(call, &(struct request){call->tool->endpoint, VARS({"id", json_get_cstr(deletion->label, "id")})},
                   NULL);
    return then(answer_label_deleted);
}

static struct next delete_label(struct call *call)
{
    call_read_labels(call, &CALL_STATE(call, struct label_deletion)->labels);
    return then(send_label_deletion);
}

static struct next delete_repository(struct call *call)
{
    if (!arg_is(call, "confirm", call_repository(call)))
        return call_fail(call, "\"confirm\" is %s, which is not exactly the owner/repo to delete. Nothing was done.",
                         quoted(call->arena, arg_str(call, "confirm")));
    return delete_existing(call);
}

static struct next send_new_repository(struct call *call)
{
    struct request request = rest_request(call);
    if (arg(call, "organization"))
        request.endpoint = ENDPOINT_CREATE_ORG_REPOSITORY;
    return rest_send(call, &request);
}

static struct next create_repository(struct call *call)
{
    call_check_new_repository(call, arg_cstr(call, "name"));
    return then(send_new_repository);
}

static const struct {
    const char *name, *external;
} switches[] = {{"archived"}, {"has_issues", "external_tracker"}, {"has_wiki", "external_wiki"}};

/* A switch is sent only if it changes. Told to switch on what is on, the forge replaces an external tracker or wiki by
 * its own; and it refuses "archived" for a mirror, even false, after it has applied the rest. */
static struct next compare_switches(struct call *call)
{
    const struct json *repository = STATE_OF(call, struct response)->json;
    struct buf *first = arena_buf(call->arena);
    json_open(first, '{');
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        const char *name = switches[i].name;
        if (!arg(call, name))
            continue;
        if (json_get_bool(repository, name) == arg_bool(call, name))
            json_set(call->wire, name, json_new(call->arena, JSON_NULL));
        else if (switches[i].external && json_get(repository, switches[i].external))
            json_put_flag(first, name, forge_has_quirk(call->forge, QUIRK_EXTERNAL_FEATURE_STAYS_ON));
    }
    json_close(first, '}');
    if (!str_is(buf_str(first), "{}"))
        call_fetch(call, &(struct request){call->tool->endpoint, .body = buf_str(first)}, NULL);
    return then(rest_run);
}

static struct next update_repository(struct call *call)
{
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (arg(call, switches[i].name)) {
            call_learn_flavour(call);
            call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, CALL_STATE(call, struct response));
            return then(compare_switches);
        }
    }
    return then(rest_run);
}

/* The forge writes all of a repository's settings back, so two edits at once could undo each other. */
static const struct tool_lock settings_lock = {"settings"};

static const struct param param_name = {"name", .check = check_forge_name};
static const struct param param_organization = {"organization", .description = "Default: your own account",
                                                .check = check_forge_name, .local = true};
static const struct param param_description = {"description", PARAM_TEXT, .confirm = "description",
                                               .clear_with = "\"description\":\"\""};
static const struct param param_website = {"website", .confirm = "website", .clear_with = "\"website\":\"\""};
static const struct param param_starts_private = {"private", PARAM_BOOLEAN, .fallback = "true", .confirm = "private"};
static const struct param param_private = {"private", PARAM_BOOLEAN, .confirm = "private"};
static const struct param param_auto_init = {"auto_init", PARAM_BOOLEAN, "Start with a README commit"};
static const struct param param_first_branch = {"default_branch", .check = check_branch_name,
                                                .confirm = "default_branch"};
static const struct param param_default_branch = {"default_branch", .check = check_branch_name,
                                                  .prepare = prepare_branch, .confirm = "default_branch"};
static const struct param param_archived = {"archived", PARAM_BOOLEAN, .confirm = "archived"};
static const struct param param_has_issues = {"has_issues", PARAM_BOOLEAN, .confirm = "has_issues"};
static const struct param param_has_wiki = {"has_wiki", PARAM_BOOLEAN, .confirm = "has_wiki"};
static const struct param param_confirm = {"confirm", .description = "Exactly owner/repo", .local = true};

static const struct tool tools[] = {
    {
        .name = "delete_branch",
        .summary = "Delete a branch, merged or not; its open pull requests are closed. Answers with its last SHA.",
        .effect = EFFECT_ELEVATED,
        .required = PARAMS(&param_branch),
        .endpoint = ENDPOINT_DELETE_BRANCH,
        .start = delete_existing,
    },
    {
        .name = "delete_tag",
        .summary = "Delete a tag. If it has a release, delete that first.",
        .effect = EFFECT_ELEVATED,
        .required = PARAMS(&param_tag),
        .endpoint = ENDPOINT_DELETE_TAG,
        .start = delete_existing,
    },
    {
        .name = "delete_release",
        .summary = "Delete a release and its attachments. Its tag stays.",
        .effect = EFFECT_ELEVATED,
        .required = PARAMS(&param_id),
        .endpoint = ENDPOINT_DELETE_RELEASE,
        .start = delete_existing,
    },
    {
        .name = "delete_label",
        .summary = "Delete a label, which takes it off every issue and pull request.",
        .effect = EFFECT_ELEVATED,
        .required = PARAMS(&param_label_id),
        .endpoint = ENDPOINT_DELETE_LABEL,
        .start = delete_label,
    },
    {
        .name = "create_repo",
        .summary = "Create a repository, private unless told otherwise.",
        .keywords = "repository",
        .effect = EFFECT_ELEVATED,
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_name),
        .optional = PARAMS(&param_organization, &param_description, &param_starts_private, &param_auto_init,
                           &param_first_branch),
        .endpoint = ENDPOINT_CREATE_REPOSITORY,
        .start = create_repository,
    },
    {
        .name = "update_repo",
        .summary = "Change a repository's settings; only the given ones change. private:false publishes its whole "
                   "history.",
        .keywords = "repository settings archive visibility private default",
        .effect = EFFECT_ELEVATED,
        .idempotent = true,
        .optional = PARAMS(&param_description, &param_website, &param_private, &param_default_branch, &param_archived,
                           &param_has_issues, &param_has_wiki, &param_clear),
        .endpoint = ENDPOINT_EDIT_REPOSITORY,
        .is_edit = true,
        .lock = &settings_lock,
        .start = update_repository,
    },
    {
        .name = "delete_repo",
        .summary = "Delete a repository with its issues, pull requests, releases and wiki. This cannot be undone.",
        .keywords = "repository",
        .effect = EFFECT_ELEVATED,
        .no_workspace = true,
        .required = PARAMS(&param_confirm),
        .endpoint = ENDPOINT_DELETE_REPOSITORY,
        .start = delete_repository,
    },
};

const struct tool_group tools_administration = TOOL_GROUP(TOOLSET_ELEVATED, tools);
