/*  try the likely addresses --> found
 *           +--> try it as a file's name, and list the pages --> found
 *                       +--> try the addresses of the listed page that matches --> found, or an error */
#include "ops/wiki.h"

#include "base/suggest.h"
#include "engine/refusal.h"

const char *check_wiki_title(struct arena *arena, struct str *text)
{
    (void)arena;
    for (struct str rest = *text; rest.len > 0;) {
        struct str part = str_cut(&rest, '/');
        if (str_is(part, ".") || str_is(part, ".."))
            return "a title with no \".\" or \"..\" between slashes";
    }
    return NULL;
}

const struct param param_wiki_title = {"title", .check = check_wiki_title, .local = true};

const struct tool_lock wiki_lock = {"wiki"};

static const char *encode(struct arena *arena, struct str text, const char *space, const char *suffix)
{
    struct buf *address = arena_buf(arena);
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == ' ')
            buf_add_cstr(address, space);
        else
            url_encode(address, (struct str){text.data + i, 1}, "");
    }
    buf_add_cstr(address, suffix);
    return buf_cstr(address);
}

/* Where the forge keeps a page that it made itself. A dash stands for a space, unless the name ends in ".-". */
static const char *address_of(struct arena *arena, struct str title)
{
    return str_contains(title, "-") || str_ends(title, ".md") ? encode(arena, title, "+", ".-")
                                                              : encode(arena, title, "-", "");
}

struct search {
    struct str title;
    struct wiki_page *page;
    bool *is_taken;
    struct rows listed;
    struct attempt {
        struct wiki_page page;
        struct response response;
    } attempts[3];
    size_t attempt_count;
};

static void try_address(struct call *call, const char *address, bool is_in_folder)
{
    struct search *search = STATE_OF(call, struct search);
    struct attempt *attempt = &search->attempts[search->attempt_count++];
    attempt->page = (struct wiki_page){address, .is_in_folder = is_in_folder};
    call_fetch(call,
               &(struct request){ENDPOINT_WIKI_PAGE, VARS({"address", address}), .tolerate = HTTP_STATUS_NOT_FOUND},
               &attempt->response);
}

/* An address that ends in ".md" is taken for a file's path. Only that reaches a page in a folder, or a pushed page
 * whose file name has spaces or accents. */
static void try_as_file(struct call *call, struct str path)
{
    str_take_suffix(&path, ".md");
    bool is_in_folder = str_contains(path, "/");
    try_address(call, encode(call->arena, path, "%20", ".md"), is_in_folder);
    if (is_in_folder && str_contains(path, " "))
        try_address(call, encode(call->arena, path, "-", ".md"), is_in_folder);
}

/* Takes the first attempt that found a page, and makes room for more. */
static bool take_found(struct search *search)
{
    for (size_t i = search->attempt_count; i-- > 0;) {
        if (search->attempts[i].response.json) {
            *search->page = search->attempts[i].page;
            search->page->json = search->attempts[i].response.json;
        }
    }
    search->attempt_count = 0;
    return search->page->json != NULL;
}

static struct next require_page(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    return take_found(search) ? done()
                              : call_fail(call, "The forge lists the wiki page %s, but its API does not serve it.",
                                          quoted(call->arena, search->title));
}

static bool is_plain_address(struct arena *arena, struct str address)
{
    struct str decoded = url_decode(arena, address, false);
    return address.len > 0 && str_is_word(address, "%+-._~") && !check_wiki_title(arena, &decoded);
}

/* For a page that was pushed with git, or is asked for in other letters or by its address. */
static struct next choose_listed_page(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    struct suggestion suggestion = {.given = search->title};
    const struct json *match = NULL;
    size_t matches = 0;
    if (take_found(search))
        return done();
    if (search->listed.outcome.error)
        return call_fail_with(call, &search->listed.outcome);
    json_each (page, search->listed.json) {
        struct str title = json_get_str(page, "title"), address = json_get_str(page, "sub_url");
        if ((str_equal_nocase(title, search->title) || str_equal(address, search->title)) &&
            is_plain_address(call->arena, address)) {
            match = page;
            matches++;
        }
        suggest_offer(&suggestion, title);
    }
    if (matches != 1)
        return call_fail(call, "The wiki of %s has %s page %s%s.%s See list_wiki_pages.", call_repository(call),
                         matches ? "more than one" : "no", quoted(call->arena, search->title),
                         matches || str_contains(search->title, "/")
                             ? ""
                             : " outside folders (a page in one goes by its path, such as \"Guides/Install\")",
                         suggest_sentence(call->arena, &suggestion));
    try_address(call, json_get_cstr(match, "sub_url"), false);
    if (!str_contains(json_get_str(match, "title"), "/"))
        try_as_file(call, json_get_str(match, "title"));
    return then(require_page);
}

static bool looks_like_path(struct str title)
{
    return str_contains(title, "/") || str_ends(title, ".md");
}

static struct next list_unless_found(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    if (take_found(search))
        return done();
    /* An unused wiki and one that is off give the same 404. */
    call_require_feature(call, FEATURE_WIKI);
    if (!looks_like_path(search->title))
        try_as_file(call, search->title);
    /* One file with a stray "%" in its name makes the forge fail the whole list. */
    call_list(call, &(struct listing){{ENDPOINT_WIKI_PAGES, .optional = true}}, &search->listed);
    return then(choose_listed_page);
}

static struct next try_likely_addresses(struct call *call)
{
    struct str title = STATE_OF(call, struct search)->title;
    try_address(call, address_of(call->arena, title), false);
    if (looks_like_path(title))
        try_as_file(call, title);
    return then(list_unless_found);
}

void call_find_wiki_page(struct call *call, struct wiki_page *page)
{
    *page = (struct wiki_page){0};
    call_spawn(call, try_likely_addresses,
               ARENA_MAKE(call->arena, struct search, arg_str(call, param_wiki_title.name), page), NULL);
}

static struct next judge_title(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    const char *address = address_of(call->arena, search->title);
    *search->is_taken = take_found(search);
    json_each (page, search->listed.json)
        *search->is_taken |=
            str_equal(json_get_str(page, "title"), search->title) || str_is(json_get_str(page, "sub_url"), address);
    return done();
}

static struct next look_for_title(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    call_list(call, &(struct listing){{ENDPOINT_WIKI_PAGES}}, &search->listed);
    if (str_contains(search->title, "/"))
        try_as_file(call, search->title);
    return then(judge_title);
}

void call_check_wiki_title(struct call *call, struct str title, bool *is_taken)
{
    struct wiki_page *page = ARENA_NEW(call->arena, struct wiki_page);
    call_spawn(call, look_for_title, ARENA_MAKE(call->arena, struct search, title, page, is_taken), NULL);
}
