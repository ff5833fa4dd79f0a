/* Deleting what has to be looked for first: a wiki page, or an attachment. */
#include "base/json_write.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/attachments.h"
#include "ops/rows.h"
#include "ops/wiki.h"
#include "tools/catalog.h"

static struct next answer_deleted(struct call *call, const struct json *row, const char *const *keys)
{
    struct buf *out = reply_open(call);
    json_put_bool(out, "deleted", true);
    row_put(out, row, keys);
    return reply_close(call);
}

static struct next answer_page(struct call *call)
{
    return answer_deleted(call, STATE_OF(call, struct wiki_page)->json, WORDS("title"));
}

static struct next send_page_deletion(struct call *call)
{
    const struct wiki_page *page = STATE_OF(call, struct wiki_page);
    call_fetch(call, &(struct request){call->tool->endpoint, VARS({"address", page->address})}, NULL);
    return then(answer_page);
}

static struct next delete_page(struct call *call)
{
    call_find_wiki_page(call, CALL_STATE(call, struct wiki_page));
    return then(send_page_deletion);
}

struct removal {
    struct attachment_url url;
    struct attachment attachment;
};

static struct next answer_attachment(struct call *call)
{
    return answer_deleted(call, STATE_OF(call, struct removal)->attachment.json, WORDS("name", "size"));
}

static struct next send_attachment_deletion(struct call *call)
{
    const struct removal *removal = STATE_OF(call, struct removal);
    const struct attachment *found = &removal->attachment;
    if (!found->json)
        return fail_missing_attachment(call, &removal->url);
    call_fetch(call,
               &(struct request){found->deletion, VARS({"holder", var_int(call, found->holder)},
                                                       {"attachment", json_get_cstr(found->json, "id")})},
               NULL);
    return then(answer_attachment);
}

static struct next find_attachment(struct call *call)
{
    struct removal *removal = STATE_OF(call, struct removal);
    const struct attachment_url *url = &removal->url;
    if (url->tag && (!str_is_nocase(arg_str(call, param_owner.name), url->owner) ||
                     !str_is_nocase(arg_str(call, param_repo.name), url->repo)))
        return call_fail(call,
                         "That URL is of another repository than %s: give that one as \"repo\". Nothing was done.",
                         call_repository(call));
    call_find_attachment(call, url, ATTACHMENT_SEARCH_PAGES, &removal->attachment);
    return then(send_attachment_deletion);
}

static struct next delete_attachment(struct call *call)
{
    call_read_attachment_url(call, &CALL_STATE(call, struct removal)->url);
    return then(find_attachment);
}

static const struct tool tools[] = {
    {
        .name = "delete_wiki_page",
        .summary = "Delete a wiki page. Its text stays in the wiki's git history.",
        .keywords = "documentation",
        .effect = EFFECT_ELEVATED,
        .required = PARAMS(&param_wiki_title),
        .endpoint = ENDPOINT_DELETE_WIKI_PAGE,
        .lock = &wiki_lock,
        .start = delete_page,
    },
    {
        .name = "delete_attachment",
        .summary = "Delete a file from an issue, comment or release, by its URL. This cannot be undone.",
        .keywords = "asset file",
        .effect = EFFECT_ELEVATED,
        .required = PARAMS(&param_attachment_url),
        .optional = PARAMS(&param_attachment_index),
        .endpoint = ENDPOINT_DELETE_ISSUE_ASSET,
        .start = delete_attachment,
    },
};

const struct tool_group tools_content_deletions = TOOL_GROUP(TOOLSET_ELEVATED, tools);
