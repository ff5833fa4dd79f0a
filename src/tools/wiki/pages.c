#include "base/json_write.h"
#include "base/suggest.h"
#include "crypto/crypto.h"
#include "engine/guards/secrets.h"
#include "engine/refusal.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/base64.h"
#include "ops/rows.h"
#include "ops/text_edits.h"
#include "ops/wiki.h"
#include "ops/windows.h"
#include "tools/catalog.h"

#define EMPTY_OR_WITHHELD "is empty, or larger than the forge's API serves (10 MiB unless configured)"

static struct next answer_pages(struct call *call)
{
    struct rows *pages = STATE_OF(call, struct rows);
    /* The forge's total counts images and folders too. */
    bool is_whole = arg_int(call, param_page.name) == 1 && !pages->more;
    json_put_cstr(reply_open(call), "unlisted",
                  !is_whole || pages->total > pages->count
                      ? "The forge lists no pages in folders. get_wiki_page reads one by its path."
                      : NULL);
    pages->total = is_whole ? pages->count : -1;
    return reply_page(call, pages);
}

/* An unused wiki and one that is off give the same 404. */
static struct next explain_no_pages(struct call *call)
{
    if (STATE_OF(call, struct rows)->total == 0)
        call_require_feature(call, FEATURE_WIKI);
    return then(answer_pages);
}

static struct next list_pages(struct call *call)
{
    struct listing listing = rest_listing(call);
    call_list(call, &listing, CALL_STATE(call, struct rows));
    return then(explain_no_pages);
}

/* False after failing the call. */
static bool decode_page(struct call *call, const struct wiki_page *page, struct str *text)
{
    struct buf *content = arena_buf(call->arena);
    if (!base64_decode(content, json_get_str(page->json, "content_base64")))
        call_fail(call, "The forge sent the wiki page as something other than base64.");
    *text = buf_str(content);
    return !call->outcome.error;
}

static struct next answer_page(struct call *call)
{
    const struct wiki_page *page = STATE_OF(call, struct wiki_page);
    struct str text;
    if (!decode_page(call, page, &text))
        return done();
    struct line_window *window = call_line_window(call);
    line_window_feed(window, text);
    struct buf *out = reply_open(call);
    row_put(out, page->json, WORDS("title", "updated_at", "html_url"));
    json_put_cstr(out, "note", text.len == 0 ? "The page " EMPTY_OR_WITHHELD "." : NULL);
    return reply_lines(call, window, NULL);
}

static struct next get_page(struct call *call)
{
    call_find_wiki_page(call, CALL_STATE(call, struct wiki_page));
    return then(answer_page);
}

static struct next list_revisions_of_page(struct call *call)
{
    struct listing listing = rest_listing(call);
    listing.request.vars = VARS({"address", STATE_OF(call, struct wiki_page)->address});
    return rest_list(call, &listing);
}

static struct next list_revisions(struct call *call)
{
    call_find_wiki_page(call, CALL_STATE(call, struct wiki_page));
    return then(list_revisions_of_page);
}

/*  create:  lock --> is the title free? --> write
 *  edit:    lock --> (is the new title free?) --> read the page --> (apply the edits) --> write */
struct page_write {
    struct wiki_page page; /* as it was; zeroed for a new one */
    bool is_title_taken;
    struct str original, text;
    struct buf *body;
    struct response written;
};

static bool is_renamed(const struct call *call, const struct wiki_page *page)
{
    return arg(call, "new_title") && !str_equal(arg_str(call, "new_title"), json_get_str(page->json, "title"));
}

/* The forge has no conditional write for a page, but its count of commits shows one that came in between. */
static struct next answer_written(struct call *call)
{
    const struct page_write *write = STATE_OF(call, struct page_write);
    struct buf *out = reply_open(call);
    rest_add_written(call, call->tool->endpoint, write->written.json);
    int64_t before = json_get_int(write->page.json, "commit_count");
    if (before > 0 && !is_renamed(call, &write->page) && json_get_int(write->written.json, "commit_count") > before + 1)
        json_put_cstr(out, "warning",
                      "Somebody else saved this page in the same moment, and one text has replaced the other. Both are "
                      "in its history: see list_wiki_revisions.");
    return reply_close(call);
}

static struct next send_page(struct call *call)
{
    struct page_write *write = STATE_OF(call, struct page_write);
    buf_add(write->body, STR("\"}"));
    call_fetch(
        call,
        &(struct request){call->tool->endpoint, VARS({"address", write->page.address}), .body = buf_str(write->body)},
        &write->written);
    return then(answer_written);
}

/* Both the title and the content are always sent: the forge erases whichever is missing. */
static struct next write_page(struct call *call, struct str title, struct str content)
{
    struct buf *body = STATE_OF(call, struct page_write)->body = arena_buf(call->arena);
    json_open(body, '{');
    json_put_text(body, "title", title);
    json_put(body, "message", arg(call, "message"));
    json_open_at(body, "content_base64", '"');
    call_encode_base64(call, body, content);
    return then(send_page);
}

static struct next send_new_page(struct call *call)
{
    if (STATE_OF(call, struct page_write)->is_title_taken)
        return call_fail(call, "The wiki already has a page %s: change it with edit_wiki_page. Nothing was changed.",
                         quoted(call->arena, arg_str(call, "title")));
    return write_page(call, arg_str(call, "title"), arg_str(call, "content"));
}

static struct next create_page(struct call *call)
{
    call_check_wiki_title(call, arg_str(call, "title"), &CALL_STATE(call, struct page_write)->is_title_taken);
    return then(send_new_page);
}

static struct next send_edit(struct call *call)
{
    const struct page_write *write = STATE_OF(call, struct page_write);
    if (!guard_redaction(call, write->original, write->text))
        return done();
    struct str title =
        is_renamed(call, &write->page) ? arg_str(call, "new_title") : json_get_str(write->page.json, "title");
    return write_page(call, title, write->text);
}

static struct next change_text(struct call *call)
{
    struct page_write *write = STATE_OF(call, struct page_write);
    bool renames = is_renamed(call, &write->page);
    if (renames && write->is_title_taken)
        return call_fail(call, "The wiki already has a page %s, which the rename would overwrite. Nothing was changed.",
                         quoted(call->arena, arg_str(call, "new_title")));
    if (write->page.is_in_folder && !renames)
        return call_fail(call, "This page is in a folder, and the forge's API would move it out of there and break its "
                               "links. Change it with git, or give another \"new_title\". Nothing was changed.");
    if (!decode_page(call, &write->page, &write->original))
        return done();
    if (write->original.len == 0 && !arg(call, "content"))
        return call_fail(call,
                         "The page " EMPTY_OR_WITHHELD ", so a change could lose its text. Give all of \"content\".");
    write->text = arg(call, "content") ? arg_str(call, "content") : write->original;
    if (arg(call, param_edits.name))
        call_apply_edits(call, "content", write->original, &write->text);
    return then(send_edit);
}

/* The page is read last, since listing a wiki is slow and the text that is written back must be fresh. */
static struct next read_page(struct call *call)
{
    call_find_wiki_page(call, &STATE_OF(call, struct page_write)->page);
    return then(change_text);
}

static struct next edit_page(struct call *call)
{
    if (!arg(call, "content") && !arg(call, param_edits.name) && !arg(call, "new_title"))
        return call_fail(call, "edit_wiki_page has nothing to change: give \"content\", \"edits\" or \"new_title\".");
    struct page_write *write = CALL_STATE(call, struct page_write);
    if (arg(call, "new_title"))
        call_check_wiki_title(call, arg_str(call, "new_title"), &write->is_title_taken);
    return then(read_page);
}

static const struct param param_new_title = {"new_title", .check = check_wiki_title, .wire = "title"};
static const struct param param_content = {"content", PARAM_TEXT, "The whole page, in Markdown",
                                           .wire = "content_base64"};
static const struct param param_message = {"message", PARAM_TEXT, "Commit message"};

static const struct tool tools[] = {
    {
        .name = "list_wiki_pages",
        .summary = "List the pages of a repository's wiki.",
        .keywords = "documentation docs",
        .endpoint = ENDPOINT_WIKI_PAGES,
        .start = list_pages,
    },
    {
        .name = "get_wiki_page",
        .summary = "Read a wiki page's Markdown, or a range of its lines.",
        .keywords = "documentation docs article",
        .required = PARAMS(&param_wiki_title),
        .optional = PARAMS(LINE_WINDOW_PARAMS),
        .endpoint = ENDPOINT_WIKI_PAGE,
        .start = get_page,
        .body_is_prose = true,
    },
    {
        .name = "list_wiki_revisions",
        .summary = "List who changed a wiki page and when, newest first.",
        .keywords = "history page changed versions edits",
        .required = PARAMS(&param_wiki_title),
        .endpoint = ENDPOINT_WIKI_REVISIONS,
        .start = list_revisions,
    },
    {
        .name = "create_wiki_page",
        .summary = "Add a page to a repository's wiki.",
        .keywords = "documentation docs article",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_wiki_title, &param_content),
        .optional = PARAMS(&param_message),
        .endpoint = ENDPOINT_CREATE_WIKI_PAGE,
        .lock = &wiki_lock,
        .start = create_page,
    },
    {
        .name = "edit_wiki_page",
        .summary = "Change part of a wiki page with edits, replace its whole text, or rename it.",
        .keywords = "documentation docs article change",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_wiki_title),
        .optional = PARAMS(&param_content, &param_edits, &param_new_title, &param_message),
        .endpoint = ENDPOINT_EDIT_WIKI_PAGE,
        .lock = &wiki_lock,
        .start = edit_page,
    },
};

const struct tool_group tools_wiki = TOOL_GROUP("wiki", tools);
