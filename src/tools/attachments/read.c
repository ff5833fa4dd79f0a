/* get_attachment.
 *
 *  check the URL --+--> find the file in an allowed repository --> download --> answer
 *                  +--> download as a visitor --> (download with the token, and see whose it is) --> answer
 *
 * The first way is for a release's URL, and for a connection with an allow-list. */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/checkout.h"
#include "engine/guards/publication.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/target.h"
#include "forge/features.h"
#include "ops/access.h"
#include "ops/attachments.h"
#include "ops/download.h"
#include "ops/rows.h"
#include "tools/catalog.h"

struct reading {
    struct attachment_url url;
    struct attachment attachment;
    struct outcome search;
    struct download *download;
    struct response response, repository;
};

static void download(struct call *call, bool as_visitor)
{
    struct reading *reading = STATE_OF(call, struct reading);
    const char *uuid = reading->url.uuid ? reading->url.uuid : json_get_cstr(reading->attachment.json, "uuid");
    reading->download = download_new(call);
    call_fetch(call,
               &(struct request){ENDPOINT_ATTACHMENT, VARS({"uuid", uuid}), .sink = &download_sink,
                                 .context = reading->download, .anonymous = as_visitor, .optional = as_visitor,
                                 .tolerate = HTTP_STATUS_NOT_FOUND},
               &reading->response);
}

/* The forge hides the files of issues, pull requests or releases that are off. */
static struct next report_missing(struct call *call)
{
    static const enum feature holders[] = {FEATURE_ISSUES, FEATURE_PULLS, FEATURE_RELEASES};
    const struct reading *reading = STATE_OF(call, struct reading);
    struct buf *text = arena_buf(call->arena);
    buf_add_cstr(text, "The forge has no such attachment, or the token may not read it.");
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        struct feature_denial denial = feature_denial(call->arena, reading->repository.json, holders[i], false);
        if (denial.cause == CAUSE_FEATURE_OFF)
            buf_join(text, " ", str_of(denial.sentence));
    }
    return call_fail(call, "%s", buf_cstr(text));
}

static struct next answer(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    if (reading->response.outcome.status == HTTP_STATUS_NOT_FOUND) {
        if (arg(call, param_repo.name))
            call_fetch(call, &(struct request){ENDPOINT_REPOSITORY, .optional = true}, &reading->repository);
        return then(report_missing);
    }
    row_put(reply_open(call), reading->attachment.json, WORDS("name"));
    return reply_download(call, reading->download);
}

static struct next download_if_found(struct call *call)
{
    const struct reading *reading = STATE_OF(call, struct reading);
    const struct json *found = reading->attachment.json;
    if (!found)
        return fail_missing_attachment(call, &reading->url);
    if (str_is(json_get_str(found, "type"), "external"))
        return call_fail(call, "That asset is only a link, to %s. Links are not followed.",
                         quoted(call->arena, json_get_str(found, "browser_download_url")));
    publication_note_read(call, call_repository(call));
    download(call, false);
    return then(answer);
}

/* A name that no repository can have counts as a private one. */
static struct next note_private_read(struct call *call)
{
    const struct reading *reading = STATE_OF(call, struct reading);
    if (reading->response.outcome.status != HTTP_STATUS_NOT_FOUND)
        publication_note_read(call, reading->attachment.json ? call_repository(call) : "an attachment");
    return then(answer);
}

/* Sets the call's repository from the URL, the arguments or the checkout. With none of those it returns false. */
static bool choose_repository(struct call *call, const struct attachment_url *url)
{
    if (url->owner && (url->tag || !arg(call, param_repo.name))) {
        row_set(call->arena, call->args, param_owner.name, url->owner);
        row_set(call->arena, call->args, param_repo.name, url->repo);
    }
    if (!arg(call, param_repo.name) &&
        !checkout_first_remote(target_checkout(call->engine, call->caller), call->forge->connection))
        return false;
    target_choose_repository(call);
    return true;
}

/* What a visitor could read is public, whichever repository it belongs to. */
static struct next try_with_token(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    const struct outcome *outcome = &reading->response.outcome;
    if (outcome->retryable)
        return call_fail_with(call, outcome);
    if (!outcome->error && outcome->status != HTTP_STATUS_NOT_FOUND)
        return then(answer);
    download(call, false);
    if (choose_repository(call, &reading->url) && !call->outcome.error)
        call_find_attachment(call_optional(call, &reading->search), &reading->url, 1, &reading->attachment);
    return then(note_private_read);
}

static struct next choose_way(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    if (reading->url.uuid && !forge_is_confined(call->forge)) {
        download(call, true);
        return then(try_with_token);
    }
    if (!choose_repository(call, &reading->url))
        return call_fail(call, "The connection allows only some repositories, and this URL does not say which one the "
                               "file belongs to. Give \"repo\", and the \"index\" of its issue.");
    if (!call->outcome.error && may_reach(call, call_repository(call)))
        call_find_attachment(call, &reading->url, ATTACHMENT_SEARCH_PAGES, &reading->attachment);
    return then(download_if_found);
}

static struct next get_attachment(struct call *call)
{
    struct url url;
    if (!arg(call, param_connection.name) && url_parse(call->arena, arg_str(call, param_attachment_url.name), &url))
        for (struct forge *forge = NULL; (forge = engine_next_forge(call->engine, call->caller, forge));)
            if (url_same_origin(&url, &forge->connection->base) &&
                !url_same_origin(&url, &call->forge->connection->base))
                call->forge = forge;
    call_read_attachment_url(call, &CALL_STATE(call, struct reading)->url);
    return then(choose_way);
}

static const struct tool tools[] = {
    {
        .name = "get_attachment",
        .summary =
            "Read a file attached to an issue, comment or release: an image, text, or a zip's listing or member.",
        .keywords = "download screenshot image picture attached asset file log zip open",
        .scope = SCOPE_FORGE,
        .listed = true,
        .required = PARAMS(&param_attachment_url),
        .optional = PARAMS(DOWNLOAD_PARAMS, &param_owner, &param_repo, &param_attachment_index),
        .endpoint = ENDPOINT_ATTACHMENT,
        .start = get_attachment,
    },
};

const struct tool_group tools_attachment_reads = TOOL_GROUP("attachments", tools);
