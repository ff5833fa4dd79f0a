#include "base/json_write.h"
#include "base/suggest.h"
#include "crypto/crypto.h"
#include "engine/refusal.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/rows.h"
#include "ops/windows.h"
#include "tools/catalog.h"

#define EMPTY_OR_WITHHELD "is empty, or larger than the forge's API serves (10 MiB unless configured)"

static const struct listing all_pages = {{ENDPOINT_WIKI_PAGES}};

struct wiki {
    const char *address; /* the page's sub_url: already encoded, and one segment */
    struct str listed_title;
    struct response page;
    struct rows pages;
    step *with_pages, *with_page;
};

static const char *check_page_title(struct arena *arena, struct str *text)
{
    (void)arena;
    for (struct str rest = *text; rest.len > 0;) {
        struct str part = str_cut(&rest, '/');
        if (str_is(part, ".") || str_is(part, ".."))
            return "a title with no \".\" or \"..\" between slashes";
    }
    return NULL;
}

/* Where the forge keeps a page that it made itself. A dash stands for a space, unless the name ends in ".-". */
static const char *address_of(struct arena *arena, struct str title)
{
    struct buf *address = arena_buf(arena);
    bool is_literal = str_contains(title, "-") || str_ends(title, ".md");
    url_encode(address, title, " ");
    for (size_t i = 0; i < address->len; i++)
        if (address->data[i] == ' ')
            address->data[i] = is_literal ? '+' : '-';
    buf_add_cstr(address, is_literal ? ".-" : "");
    return buf_cstr(address);
}

static void fetch_page(struct call *call, const char *address, struct response *page)
{
    call_fetch(call,
               &(struct request){ENDPOINT_WIKI_PAGE, VARS({"address", address}), .tolerate = HTTP_STATUS_NOT_FOUND},
               page);
}

/* An unused wiki and one that is switched off give the same 404. */
static struct next explain_no_pages(struct call *call)
{
    struct wiki *wiki = STATE_OF(call, struct wiki);
    if (wiki->pages.total != 0)
        return then(wiki->with_pages);
    call_require_feature(call, FEATURE_WIKI);
    return then(wiki->with_pages);
}

static struct next read_pages(struct call *call, const struct listing *listing, step *with_pages)
{
    struct wiki *wiki = STATE_OF(call, struct wiki);
    wiki->with_pages = with_pages;
    call_list(call, listing, &wiki->pages);
    return then(explain_no_pages);
}

static struct next answer_pages(struct call *call)
{
    struct wiki *wiki = STATE_OF(call, struct wiki);
    /* The forge's total counts images and folders too. */
    wiki->pages.total = arg_int(call, param_page.name) == 1 && !wiki->pages.more ? wiki->pages.count : -1;
    reply_open(call);
    reply_add_page(call, &wiki->pages);
    return reply_close(call);
}

static struct next list_pages(struct call *call)
{
    struct listing listing = rest_listing(call);
    CALL_STATE(call, struct wiki);
    return read_pages(call, &listing, answer_pages);
}

static struct next require_page(struct call *call)
{
    const struct wiki *wiki = STATE_OF(call, struct wiki);
    if (wiki->page.json)
        return then(wiki->with_page);
    return call_fail(call, "The forge lists the wiki page %s, but its API does not serve it.",
                     quoted(call->arena, arg_str(call, "title")));
}

/* A pushed page whose file name has spaces or accents is not at its sub_url, and an edit there would make a twin. */
static struct next try_file_name(struct call *call)
{
    struct wiki *wiki = STATE_OF(call, struct wiki);
    if (!wiki->page.json) {
        struct buf *address = arena_buf(call->arena);
        url_encode(address, wiki->listed_title, "");
        buf_add_cstr(address, ".md");
        wiki->address = buf_cstr(address);
        fetch_page(call, wiki->address, &wiki->page);
    }
    return then(require_page);
}

static bool is_plain_address(struct arena *arena, struct str address)
{
    struct str decoded = url_decode(arena, address, false);
    return address.len > 0 && str_is_word(address, "%+-._~") && !check_page_title(arena, &decoded);
}

/* For a page that was pushed with git, or is asked for in other letters or by its address. */
static struct next choose_listed_page(struct call *call)
{
    struct wiki *wiki = STATE_OF(call, struct wiki);
    struct suggestion suggestion = {.given = arg_str(call, "title")};
    size_t matches = 0;
    json_each (page, wiki->pages.json) {
        struct str title = json_get_str(page, "title"), address = json_get_str(page, "sub_url");
        if ((str_equal_nocase(title, suggestion.given) || str_equal(address, suggestion.given)) &&
            is_plain_address(call->arena, address)) {
            wiki->address = address.data;
            wiki->listed_title = title;
            matches++;
        }
        suggest_offer(&suggestion, title);
    }
    if (matches != 1)
        return call_fail(call, "The wiki of %s has %s page %s.%s See list_wiki_pages.", call_repository(call),
                         matches ? "more than one" : "no", quoted(call->arena, suggestion.given),
                         suggest_sentence(call->arena, &suggestion));
    fetch_page(call, wiki->address, &wiki->page);
    return then(try_file_name);
}

static struct next search_unless_found(struct call *call)
{
    const struct wiki *wiki = STATE_OF(call, struct wiki);
    if (wiki->page.json)
        return then(wiki->with_page);
    return read_pages(call, &all_pages, choose_listed_page);
}

static struct next find_page(struct call *call, step *with_page)
{
    struct wiki *wiki = CALL_STATE(call, struct wiki);
    wiki->with_page = with_page;
    wiki->address = address_of(call->arena, arg_str(call, "title"));
    fetch_page(call, wiki->address, &wiki->page);
    return then(search_unless_found);
}

static struct next answer_page(struct call *call)
{
    const struct json *page = STATE_OF(call, struct wiki)->page.json;
    struct buf *content = arena_buf(call->arena);
    if (!base64_decode(content, json_get_str(page, "content_base64")))
        return call_fail(call, "The forge sent the wiki page as something other than base64.");
    struct line_window *window = call_line_window(call);
    line_window_feed(window, buf_str(content));
    struct buf *out = reply_open(call);
    row_put(out, page, WORDS("title", "updated_at", "html_url"));
    json_put_cstr(out, "note", content->len == 0 ? "The page " EMPTY_OR_WITHHELD "." : NULL);
    return reply_lines(call, window, NULL);
}

static struct next get_page(struct call *call)
{
    return find_page(call, answer_page);
}

/* Both the title and the content are always sent: the forge erases whichever is missing. */
static struct next write_page(struct call *call, const char *address, struct str title, struct str kept_base64)
{
    struct buf *body = arena_buf(call->arena), *encoded = arena_buf(call->arena);
    base64_encode(encoded, arg_str(call, "content"));
    json_open(body, '{');
    json_put_text(body, "title", title);
    json_put_text(body, "content_base64", arg(call, "content") ? buf_str(encoded) : kept_base64);
    json_put(body, "message", arg(call, "message"));
    json_close(body, '}');
    return rest_send(call, &(struct request){call->tool->endpoint, VARS({"address", address}), .body = buf_str(body)});
}

/* By the list, which also has the pushed pages: the forge would make a twin of one, and renames over any other. */
static bool is_taken(struct call *call, struct str title)
{
    const struct wiki *wiki = STATE_OF(call, struct wiki);
    const char *address = address_of(call->arena, title);
    json_each (page, wiki->pages.json)
        if (str_equal(json_get_str(page, "title"), title) || str_is(json_get_str(page, "sub_url"), address))
            return true;
    return false;
}

static struct next send_new_page(struct call *call)
{
    if (is_taken(call, arg_str(call, "title")))
        return call_fail(call, "The wiki already has a page %s: change it with edit_wiki_page. Nothing was changed.",
                         quoted(call->arena, arg_str(call, "title")));
    return write_page(call, NULL, arg_str(call, "title"), STR(""));
}

static struct next create_page(struct call *call)
{
    CALL_STATE(call, struct wiki);
    return read_pages(call, &all_pages, send_new_page);
}

static bool is_renamed(const struct call *call)
{
    const struct wiki *wiki = STATE_OF(call, struct wiki);
    return arg(call, "new_title") && !str_equal(arg_str(call, "new_title"), json_get_str(wiki->page.json, "title"));
}

static struct next send_edit(struct call *call)
{
    const struct wiki *wiki = STATE_OF(call, struct wiki);
    const struct json *page = wiki->page.json;
    struct str content = json_get_str(page, "content_base64");
    if (is_renamed(call) && is_taken(call, arg_str(call, "new_title")))
        return call_fail(call, "The wiki already has a page %s, which the rename would overwrite. Nothing was changed.",
                         quoted(call->arena, arg_str(call, "new_title")));
    if (content.len == 0 && !arg(call, "content"))
        return call_fail(call,
                         "The page " EMPTY_OR_WITHHELD ", so a rename could lose its text. Give \"content\" too.");
    struct str title = arg(call, "new_title") ? arg_str(call, "new_title") : json_get_str(page, "title");
    return write_page(call, wiki->address, title, content);
}

static struct next check_new_title(struct call *call)
{
    const struct wiki *wiki = STATE_OF(call, struct wiki);
    return is_renamed(call) && !wiki->pages.text ? read_pages(call, &all_pages, send_edit) : send_edit(call);
}

static struct next edit_page(struct call *call)
{
    if (!arg(call, "content") && !arg(call, "new_title"))
        return call_fail(call, "edit_wiki_page has nothing to change: give \"content\" or \"new_title\".");
    return find_page(call, check_new_title);
}

static const struct param param_page_title = {"title", .check = check_page_title, .local = true};
static const struct param param_new_title = {"new_title", .check = check_page_title, .wire = "title"};
static const struct param param_content = {"content", PARAM_TEXT, "The whole page, in Markdown",
                                           .wire = "content_base64"};
static const struct param param_message = {"message", PARAM_TEXT, "Commit message"};

static const struct tool tools[] = {
    {
        .name = "list_wiki_pages",
        .summary = "List the pages of a repository's wiki.",
        .endpoint = ENDPOINT_WIKI_PAGES,
        .start = list_pages,
    },
    {
        .name = "get_wiki_page",
        .summary = "Read a wiki page's Markdown, or a range of its lines.",
        .required = PARAMS(&param_page_title),
        .optional = PARAMS(LINE_WINDOW_PARAMS),
        .endpoint = ENDPOINT_WIKI_PAGE,
        .start = get_page,
        .body_is_prose = true,
    },
    {
        .name = "create_wiki_page",
        .summary = "Add a page to a repository's wiki.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_page_title, &param_content),
        .optional = PARAMS(&param_message),
        .endpoint = ENDPOINT_CREATE_WIKI_PAGE,
        .start = create_page,
    },
    {
        .name = "edit_wiki_page",
        .summary = "Replace a wiki page's whole text, rename it, or both.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_page_title),
        .optional = PARAMS(&param_content, &param_new_title, &param_message),
        .endpoint = ENDPOINT_EDIT_WIKI_PAGE,
        .start = edit_page,
    },
};

const struct tool_group tools_wiki = TOOL_GROUP("wiki", tools);
