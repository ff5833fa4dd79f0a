#include "forge/gitea/gitea.h"

const struct endpoint forgejo_pulls[] = {
    {ENDPOINT_PULLS_OF_BASE, HTTP_GET, "~/pulls?base={base}", &gitea_view_pull, LIST(), .since = {16, .released = true},
     .encode = gitea_encode_pull_filters},
    {ENDPOINT_ADD_REVIEW_COMMENT, HTTP_POST, "~/pulls/{index}/reviews/{review_id}/comments", &gitea_view_posted},
    {ENDPOINT_DELETE_REVIEW_COMMENT, HTTP_DELETE, "~/pulls/{index}/reviews/{review_id}/comments/{id}"},
    {0},
};
