#include "ops/attachments.h"

#include "base/suggest.h"

const struct param param_attachment_url = {"url", .local = true};
const struct param param_attachment_index = {"index", PARAM_INTEGER, "Its issue, if known", .numbered = true,
                                             .local = true};

struct url_check {
    struct attachment_url *parsed;
    struct url given;
    struct response public_address;
};

static struct next parse_below(struct call *call, struct str site_path)
{
    const struct url_check *check = STATE_OF(call, struct url_check);
    str_take_suffix(&site_path, "/");
    if (attachment_url_parse(call->arena, &check->given, arena_cstr(call->arena, site_path), check->parsed))
        return done();
    return call_fail(call,
                     "%s is not the URL of an attachment. Give one from the \"attachments\" in get_issue_context, or "
                     "the \"assets\" of a "
                     "release. For a file in the repository, use get_file_content.",
                     quoted(call->arena, arg_str(call, param_attachment_url.name)));
}

static struct next compare_with_public_address(struct call *call)
{
    const struct url_check *check = STATE_OF(call, struct url_check);
    const struct connection *connection = call->forge->connection;
    struct url site;
    if (check->public_address.outcome.retryable)
        return call_fail_with(call, &check->public_address.outcome);
    if (url_parse(call->arena, json_get_str(check->public_address.json, "issuer"), &site) &&
        url_same_origin(&site, &check->given))
        return parse_below(call, str_of(site.target));
    return call_fail(call, "Attachments come only from the connection's own forge, %s, and that URL is at %s.",
                     url_origin(call->arena, &connection->base), url_origin(call->arena, &check->given));
}

/* The URL itself is never requested: it only supplies values for the forge's own routes. */
static struct next check_origin(struct call *call)
{
    struct url_check *check = STATE_OF(call, struct url_check);
    const struct url *base = &call->forge->connection->base;
    struct url site = *base;
    site.target = arena_printf(call->arena, "%s/", base->target);
    if (!url_resolve(call->arena, &site, arg_str(call, param_attachment_url.name), &check->given))
        return call_fail(call, "The argument \"url\" must be an http or https URL, or a path on the forge.");
    if (url_same_origin(&check->given, base))
        return parse_below(call, str_of(base->target));
    call_fetch(call, &(struct request){ENDPOINT_PUBLIC_ADDRESS, .anonymous = true, .optional = true},
               &check->public_address);
    return then(compare_with_public_address);
}

void call_read_attachment_url(struct call *call, struct attachment_url *url)
{
    call_spawn(call, check_origin, ARENA_MAKE(call->arena, struct url_check, url), NULL);
}

struct search {
    const struct attachment_url *url;
    int64_t max_pages;
    struct attachment *found;
    bool has_found, is_ambiguous;
    struct response holder;
    struct searched_list {
        struct search *search;
        enum endpoint_id deletion;
        struct rows rows;
    } lists[3];
};

static void look_in(struct call *call, struct search *search, const struct json *holder, enum endpoint_id deletion)
{
    const struct attachment_url *url = search->url;
    json_each (asset, json_get(holder, "assets")) {
        if (url->uuid ? !str_is_nocase(json_get_str(asset, "uuid"), url->uuid)
                      : !str_is(json_get_str(asset, "name"), url->name))
            continue;
        search->is_ambiguous |= search->has_found && !url->uuid;
        search->has_found = true;
        *search->found = (struct attachment){json_copy(call->arena, asset), deletion, json_get_int(holder, "id")};
    }
}

static bool look_in_row(struct call *call, void *context, const struct json *holder)
{
    struct searched_list *list = context;
    look_in(call, list->search, holder, list->deletion);
    return false;
}

/* A list may be refused because its feature is off, or for want of a scope, while another has the file. */
static void search_list(struct call *call, size_t slot, enum endpoint_id endpoint, enum endpoint_id deletion)
{
    struct search *search = STATE_OF(call, struct search);
    struct searched_list *list = &search->lists[slot];
    *list = (struct searched_list){search, deletion};
    call_list(call,
              &(struct listing){{endpoint, .optional = true},
                                .take = 1,
                                .filter = {look_in_row, list, .is_cumulative = true},
                                .max_pages = search->max_pages,
                                .may_stop = true,
                                .has_enough = &search->has_found},
              &list->rows);
}

static struct next conclude(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    look_in(call, search, search->holder.json,
            search->url->uuid ? ENDPOINT_DELETE_ISSUE_ASSET : ENDPOINT_DELETE_RELEASE_ASSET);
    if (search->is_ambiguous)
        return call_fail(
            call, "The release has several files named %s. One of them is /attachments/%s: give that as \"url\".",
            quoted(call->arena, str_of(search->url->name)), json_get_str(search->found->json, "uuid").data);
    for (size_t i = 0; i < COUNT_OF(search->lists) && !search->has_found; i++) {
        const struct outcome *outcome = &search->lists[i].rows.outcome;
        if (outcome->error && outcome->cause != CAUSE_FEATURE_OFF && outcome->cause != CAUSE_FEATURE_EXTERNAL)
            return call_fail_with(call, outcome);
    }
    return done();
}

static struct next start_search(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    if (search->url->tag) {
        call_fetch(call, &(struct request){ENDPOINT_ASSETS_OF_TAG, VARS({"tag", search->url->tag})}, &search->holder);
    } else if (arg(call, param_attachment_index.name)) {
        call_fetch(call, &(struct request){ENDPOINT_ASSETS_OF_ISSUE}, &search->holder);
        search_list(call, 0, ENDPOINT_ASSETS_OF_ISSUE_COMMENTS, ENDPOINT_DELETE_COMMENT_ASSET);
    } else {
        search_list(call, 0, ENDPOINT_ASSETS_OF_ISSUES, ENDPOINT_DELETE_ISSUE_ASSET);
        search_list(call, 1, ENDPOINT_ASSETS_OF_COMMENTS, ENDPOINT_DELETE_COMMENT_ASSET);
        search_list(call, 2, ENDPOINT_ASSETS_OF_RELEASES, ENDPOINT_DELETE_RELEASE_ASSET);
    }
    return then(conclude);
}

void call_find_attachment(struct call *call, const struct attachment_url *url, int64_t max_pages,
                          struct attachment *found)
{
    *found = (struct attachment){0};
    call_spawn(call, start_search, ARENA_MAKE(call->arena, struct search, url, max_pages, found), NULL);
}

struct next fail_missing_attachment(struct call *call, const struct attachment_url *url)
{
    const char *repository = call_repository(call), *index = arg_cstr(call, param_attachment_index.name);
    if (url->tag)
        return call_fail(call, "The release %s of %s has no file %s.", quoted(call->arena, str_of(url->tag)),
                         repository, quoted(call->arena, str_of(url->name)));
    if (index)
        return call_fail(call, "That file is not attached to #%s of %s, or to one of its comments.", index, repository);
    return call_fail(call,
                     "That file was not found in %s, in up to %d pages each of its issues, comments and releases. Give "
                     "the \"repo\" and \"index\" of the issue that it is attached to.",
                     repository, ATTACHMENT_SEARCH_PAGES);
}
