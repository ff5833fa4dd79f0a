#include "base/suggest.h"
#include "engine/refusal.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "ops/refs.h"
#include "ops/text_edits.h"
#include "tools/catalog.h"

/* The forge takes "" for "unchanged", so a space is the least that it will store. */
#define LEAST_TEXT " "

static struct next get_release_described(struct call *call)
{
    struct request request = rest_request(call);
    request.subject = arg(call, "tag") ? arena_printf(call->arena, "a release for the tag %s",
                                                      quoted(call->arena, arg_str(call, "tag")))
                                       : "a published release that is no pre-release";
    return rest_send(call, &request);
}

/*  create:                               read the tag, and resolve the target ----> write
 *  edit:    lock --> (read the release) --> (the same, where that needed the release) --> write */
struct targeting {
    struct response release, tag;
    struct rows namesakes; /* tags that differ from "tag_name" only in letter case */
    const char *sha;
};

/* The forge's words for this are "Release is has no Tag". */
static struct next explain_conflict(struct call *call)
{
    const struct outcome *outcome = STATE_OF(call, struct outcome);
    if (outcome->status == HTTP_STATUS_CONFLICT)
        return call_fail(
            call, "The tag %s already has a release: see get_release_by_tag and edit_release. Nothing was changed.",
            quoted(call->arena, arg_str(call, "tag_name")));
    return outcome->error ? call_fail_with(call, outcome) : done();
}

static struct next send_release(struct call *call)
{
    call_spawn(call, rest_run, NULL, CALL_STATE(call, struct outcome));
    return then(explain_conflict);
}

/* The forge ignores a release's target when the tag exists. */
static struct next write_if_on_target(struct call *call)
{
    const struct targeting *targeting = STATE_OF(call, struct targeting);
    const struct json *tag = targeting->tag.json;
    struct str namesake = json_get_str(json_first(targeting->namesakes.json), "ref");
    if (!tag && str_take_prefix(&namesake, "refs/tags/"))
        return call_fail(call,
                         "The forge ignores letter case in a release's tag, and would take %s for the tag %s. Give "
                         "that name, or choose another. Nothing was changed.",
                         quoted(call->arena, arg_str(call, "tag_name")), quoted(call->arena, namesake));
    if (!tag || !targeting->sha || str_is(json_get_str(tag, "sha"), targeting->sha))
        return send_release(call);
    return call_fail(call,
                     "The tag %s is already at %s, not at %s (%s), and a release cannot move it. Leave out "
                     "\"target_commitish\", or choose another tag. Nothing was changed.",
                     quoted(call->arena, json_get_str(tag, "name")), json_get_str(tag, "sha").data,
                     quoted(call->arena, arg_str(call, "target_commitish")), targeting->sha);
}

static bool is_namesake(struct call *call, void *unused, const struct json *row)
{
    (void)unused;
    struct str name = json_get_str(row, "ref");
    return str_take_prefix(&name, "refs/tags/") && str_equal_nocase(name, arg_str(call, "tag_name")) &&
           !str_equal(name, arg_str(call, "tag_name"));
}

static void read_tag(struct call *call, const char *name)
{
    struct targeting *targeting = STATE_OF(call, struct targeting);
    if (arg(call, "target_commitish"))
        call_resolve_ref(call, arg_cstr(call, "target_commitish"), &targeting->sha);
    call_fetch(call, &(struct request){ENDPOINT_TAG, VARS({"tag", name}), .tolerate = HTTP_STATUS_NOT_FOUND},
               &targeting->tag);
    if (arg(call, "tag_name"))
        call_list(call,
                  &(struct listing){{ENDPOINT_REFS, VARS({"ref", "tags"}), .tolerate = HTTP_STATUS_NOT_FOUND},
                                    .take = 1,
                                    .filter = {is_namesake}},
                  &targeting->namesakes);
}

static struct next create_release(struct call *call)
{
    CALL_STATE(call, struct targeting);
    /* Forgejo 11 lets an owner make a release, and its tag, that no page shows. */
    call_require_feature(call, FEATURE_RELEASES);
    read_tag(call, arg_cstr(call, "tag_name"));
    return then(write_if_on_target);
}

/* The forge makes a release's new tag at its target, which is usually a branch that has moved on since. For a tag that
 * exists already, it answers with a blank 500. */
static void change_tag(struct call *call, const struct targeting *targeting)
{
    const char *present = json_get_str(targeting->release.json, "tag_name").data;
    if (arg_is(call, "tag_name", present))
        return;
    if (targeting->tag.json)
        call_fail(call,
                  "The tag %s exists, and the forge can move a release only to a new one. Use create_release for it, "
                  "or choose another name. Nothing was changed.",
                  quoted(call->arena, arg_str(call, "tag_name")));
    else if (!arg(call, "target_commitish") && !json_get_bool(targeting->release.json, "draft"))
        row_set(call->arena, call->wire, "target_commitish", arena_printf(call->arena, "refs/tags/%s", present));
}

static struct next adjust_edit(struct call *call)
{
    const struct targeting *targeting = STATE_OF(call, struct targeting);
    const struct json *release = targeting->release.json;
    if (arg(call, param_edits.name) && json_get_str(call->wire, "body").len == 0)
        row_set(call->arena, call->wire, "body", LEAST_TEXT);
    if (arg(call, "tag_name"))
        change_tag(call, targeting);
    else if (arg(call, "target_commitish"))
        read_tag(call, json_get_cstr(release, "tag_name"));
    return then(write_if_on_target);
}

static struct next change_notes(struct call *call)
{
    call_edit_body(call, STATE_OF(call, struct targeting)->release.json);
    return then(adjust_edit);
}

static struct next edit_release(struct call *call)
{
    struct targeting *targeting = CALL_STATE(call, struct targeting);
    if (arg(call, param_edits.name) || arg(call, "target_commitish") || arg(call, "tag_name"))
        call_fetch(call, &(struct request){ENDPOINT_RELEASE}, &targeting->release);
    if (arg(call, "tag_name"))
        read_tag(call, arg_cstr(call, "tag_name"));
    return then(change_notes);
}

/* The forge writes a whole release back, so two edits of different fields at once could undo each other. */
static const struct tool_lock release_lock = {"release", "id"};

static const struct param param_tag_name = {"tag_name", .check = check_tag_name};
static const struct param param_commitish = {
    "target_commitish",
    .description = "Branch or commit for a tag that does not exist yet; default: the default branch"};

static const struct param param_name = {"name",
                                        .description = "The release's title",
                                        .check = check_title,
                                        .prepare = prepare_title,
                                        .confirm = "name",
                                        .clear_with = "\"name\":\"" LEAST_TEXT "\""};
static const struct param param_notes = {"body", PARAM_TEXT, .clear_with = "\"body\":\"" LEAST_TEXT "\""};
static const struct param param_draft = {"draft", PARAM_BOOLEAN, .confirm = "draft"};
static const struct param param_prerelease = {"prerelease", PARAM_BOOLEAN, .confirm = "prerelease"};
static const struct param param_target = {"target", .description = "Branch, tag or commit; default: the default branch",
                                          .prepare = prepare_ref};
static const struct param param_message = {"message", PARAM_TEXT, "Makes it an annotated tag"};

static const struct tool tools[] = {
    {
        .name = "list_releases",
        .summary = "List a repository's releases, newest first.",
        .keywords = "versions published",
        .endpoint = ENDPOINT_RELEASES,
    },
    {
        .name = "get_release",
        .summary = "Read a release by its id, with its notes and assets.",
        .keywords = "notes assets details",
        .required = PARAMS(&param_id),
        .endpoint = ENDPOINT_RELEASE,
    },
    {
        .name = "get_release_by_tag",
        .summary = "Read the release of a tag, with its notes and assets.",
        .keywords = "version notes",
        .required = PARAMS(&param_tag),
        .endpoint = ENDPOINT_RELEASE_BY_TAG,
        .start = get_release_described,
    },
    {
        .name = "get_latest_release",
        .summary = "Read the newest release that is neither a draft nor a pre-release.",
        .keywords = "newest current version recent last",
        .endpoint = ENDPOINT_LATEST_RELEASE,
        .start = get_release_described,
    },
    {
        .name = "create_release",
        .summary = "Publish or draft a release. Publishing creates its tag if that does not exist.",
        .keywords = "publish cut ship draft version",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_tag_name),
        .optional = PARAMS(&param_commitish, &param_name, &param_notes, &param_draft, &param_prerelease),
        .endpoint = ENDPOINT_CREATE_RELEASE,
        .start = create_release,
    },
    {
        .name = "edit_release",
        .summary = "Change a release, or publish a draft with draft: false. Only the given fields change.",
        .keywords = "notes publish draft prerelease change",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_id),
        .optional = PARAMS(&param_tag_name, &param_commitish, &param_name, &param_notes, &param_edits, &param_draft,
                           &param_prerelease, &param_clear),
        .endpoint = ENDPOINT_EDIT_RELEASE,
        .is_edit = true,
        .lock = &release_lock,
        .start = edit_release,
    },
    {
        .name = "list_tags",
        .summary = "List a repository's tags, newest first, with their commits.",
        .keywords = "versions",
        .endpoint = ENDPOINT_TAGS,
    },
    {
        .name = "get_tag",
        .summary = "Read a tag's commit and message.",
        .keywords = "annotated points commit details",
        .required = PARAMS(&param_tag),
        .endpoint = ENDPOINT_TAG,
    },
    {
        .name = "create_tag",
        .summary = "Tag a commit.",
        .keywords = "annotated version commit",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_tag_name),
        .optional = PARAMS(&param_target, &param_message),
        .endpoint = ENDPOINT_CREATE_TAG,
    },
};

const struct tool_group tools_releases = TOOL_GROUP("releases", tools);
