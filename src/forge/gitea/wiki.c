#include "forge/gitea/gitea.h"

static const struct view view_page_row =
    VIEW({"title", FIELD_ID}, {"last_commit.author.date", FIELD_BRIEF, "updated_at"},
         {"last_commit.author.name", .as = "author"}, {"sub_url"}, {"html_url"});
static const struct view view_page = VIEW({"title"}, {"sub_url"}, {"html_url"}, {"content_base64"}, {"commit_count"},
                                          {"last_commit.author.date", .as = "updated_at"});
static const struct view view_written_page = VIEW({"title", FIELD_ID}, {"html_url", FIELD_ID}, {"commit_count"});
static const struct view view_revision =
    VIEW({"sha", FIELD_ID}, {"author.name", FIELD_BRIEF}, {"author.date", FIELD_BRIEF, "date"},
         {"message", FIELD_BRIEF, .convert = convert_first_line});

static const char *encode_without_limit(struct arena *arena, struct json *query, struct json *body)
{
    (void)arena;
    (void)body;
    json_remove(query, "limit");
    return NULL;
}

const struct endpoint gitea_wiki[] = {
    {ENDPOINT_WIKI_PAGES, HTTP_GET, "~/wiki/pages", &view_page_row, LIST(.empty_status = HTTP_STATUS_NOT_FOUND)},
    /* An address goes into the path as it is: the forge does not find one that is encoded again. */
    {ENDPOINT_WIKI_PAGE, HTTP_GET, "~/wiki/page/{=address}", &view_page},
    {ENDPOINT_CREATE_WIKI_PAGE, HTTP_POST, "~/wiki/new", &view_written_page},
    {ENDPOINT_EDIT_WIKI_PAGE, HTTP_PATCH, "~/wiki/page/{=address}", &view_written_page},
    {ENDPOINT_DELETE_WIKI_PAGE, HTTP_DELETE, "~/wiki/page/{=address}"},
    {ENDPOINT_WIKI_REVISIONS, HTTP_GET, "~/wiki/revisions/{=address}", &view_revision, LIST("commits", .fixed = true),
     .encode = encode_without_limit},
    {0},
};
