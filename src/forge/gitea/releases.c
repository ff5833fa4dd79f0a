#include "forge/gitea/gitea.h"

static const struct view view_asset = VIEW({"name"}, {"size"}, {"download_count"}, {"browser_download_url"});
static const struct view view_release = VIEW(
    {"id", FIELD_ID}, {"tag_name", FIELD_ID}, {"name", FIELD_BRIEF, .convert = convert_first_line},
    {"draft", FIELD_BRIEF}, {"prerelease", FIELD_BRIEF}, {"published_at", FIELD_BRIEF | FIELD_TIME}, {"author.login"},
    {"target_commitish"}, {"body"}, {"assets", .view = &view_asset}, {"html_url"}, {"tarball_url"});
static const struct view view_written_release =
    VIEW({"id", FIELD_ID}, {"tag_name", FIELD_ID}, {"draft", FIELD_ID}, {"html_url", FIELD_ID}, {"prerelease"},
         {"name", .convert = convert_first_line});
static const struct view view_tag =
    VIEW({"name", FIELD_ID}, {"commit.sha", FIELD_ID, "sha"}, {"commit.created", FIELD_BRIEF | FIELD_TIME, "created"},
         {"message"}, {"tarball_url"});

static const struct view view_commit = VIEW(
    {"sha"}, {"commit.message", .as = "message", .convert = convert_first_line}, {"commit.author.name", .as = "author"},
    {"commit.author.date", .as = "date"}, {"commit.committer.date", .as = "committed"}, {"parents.sha"});
static const struct view view_closed_pull = VIEW({"number"}, {"title"}, {"body"}, {"user.login"}, {"labels.name"},
                                                 {"merged"}, {"merge_commit_sha"}, {"updated_at"});

const struct endpoint gitea_releases[] = {
    {ENDPOINT_RELEASES, HTTP_GET, "~/releases", &view_release, LIST()},
    {ENDPOINT_RELEASE, HTTP_GET, "~/releases/{id}", &view_release},
    {ENDPOINT_RELEASE_BY_TAG, HTTP_GET, "~/releases/tags/{tag}", &view_release},
    {ENDPOINT_LATEST_RELEASE, HTTP_GET, "~/releases/latest", &view_release},
    {ENDPOINT_CREATE_RELEASE, HTTP_POST, "~/releases", &view_written_release},
    {ENDPOINT_EDIT_RELEASE, HTTP_PATCH, "~/releases/{id}", &view_written_release},
    {ENDPOINT_DELETE_RELEASE, HTTP_DELETE, "~/releases/{id}"},
    {ENDPOINT_TAGS, HTTP_GET, "~/tags", &view_tag, LIST()},
    {ENDPOINT_TAG, HTTP_GET, "~/tags/{tag}", &view_tag},
    {ENDPOINT_CREATE_TAG, HTTP_POST, "~/tags", &view_tag},
    {ENDPOINT_DELETE_TAG, HTTP_DELETE, "~/tags/{tag}"},
    {ENDPOINT_COMMITS_SINCE_RELEASE, HTTP_GET, "~/commits?" BARE_COMMIT "&sha={head}&not={base}", &view_commit, LIST()},
    {ENDPOINT_LATEST_CLOSED_PULLS, HTTP_GET, "~/pulls?state=closed&sort=recentupdate", &view_closed_pull, LIST()},
    {0},
};
