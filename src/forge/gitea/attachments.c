#include "forge/gitea/gitea.h"

/* Forgejo gives the type "external" to a release's asset that is only a link. */
static const struct view view_attachment =
    VIEW({"id"}, {"uuid"}, {"name"}, {"size", FIELD_ZERO}, {"type"}, {"browser_download_url"});
static const struct view view_holder = VIEW({"id"}, {"assets", .view = &view_attachment});
/* Routes take an issue's number where they take a comment's or a release's id. */
static const struct view view_issue = VIEW({"number", .as = "id"}, {"assets", .view = &view_attachment});
static const struct view view_uploaded = VIEW({"id", FIELD_ID}, {"name", FIELD_ID}, {"size", FIELD_ID | FIELD_ZERO},
                                              {"browser_download_url", FIELD_ID, "url"});
static const struct view view_issuer = VIEW({"issuer"});

const struct endpoint gitea_attachments[] = {
    /* This web route takes a token. It redirects for an asset that is a link, to wherever its author chose. */
    {ENDPOINT_ATTACHMENT, HTTP_GET, "^/attachments/{uuid}", .refuses_redirects = true,
     .repository_field = NO_REPOSITORY},
    /* The issuer is the address that the forge puts in its links, which may differ from the one that reaches it. */
    {ENDPOINT_PUBLIC_ADDRESS, HTTP_GET, "^/.well-known/openid-configuration", &view_issuer,
     .repository_field = NO_REPOSITORY},
    {ENDPOINT_ASSETS_OF_ISSUE, HTTP_GET, "~/issues/{index}", &view_issue},
    {ENDPOINT_ASSETS_OF_ISSUES, HTTP_GET, "~/issues?state=all", &view_issue, LIST()},
    {ENDPOINT_ASSETS_OF_ISSUE_COMMENTS, HTTP_GET, "~/issues/{index}/comments", &view_holder, LIST(.unpaged = true)},
    {ENDPOINT_ASSETS_OF_COMMENTS, HTTP_GET, "~/issues/comments", &view_holder, LIST()},
    {ENDPOINT_ASSETS_OF_RELEASE, HTTP_GET, "~/releases/{release_id}", &view_holder},
    {ENDPOINT_ASSETS_OF_TAG, HTTP_GET, "~/releases/tags/{tag}", &view_holder},
    {ENDPOINT_ASSETS_OF_RELEASES, HTTP_GET, "~/releases", &view_holder, LIST()},
    {ENDPOINT_UPLOAD_TO_ISSUE, HTTP_POST, "~/issues/{index}/assets?name={name}", &view_uploaded},
    {ENDPOINT_UPLOAD_TO_COMMENT, HTTP_POST, "~/issues/comments/{comment_id}/assets?name={name}", &view_uploaded},
    {ENDPOINT_UPLOAD_TO_RELEASE, HTTP_POST, "~/releases/{release_id}/assets?name={name}", &view_uploaded},
    {ENDPOINT_DELETE_ISSUE_ASSET, HTTP_DELETE, "~/issues/{holder}/assets/{attachment}"},
    {ENDPOINT_DELETE_COMMENT_ASSET, HTTP_DELETE, "~/issues/comments/{holder}/assets/{attachment}"},
    {ENDPOINT_DELETE_RELEASE_ASSET, HTTP_DELETE, "~/releases/{holder}/assets/{attachment}"},
    {0},
};
