#include "forge/gitea/gitea.h"
#include "forge/tree.h"

static const struct view view_branch =
    VIEW({"name", FIELD_ID}, {"commit.id", FIELD_ID, .as = "sha"}, {"commit.timestamp", FIELD_BRIEF, .as = "date"},
         {"protected", FIELD_BRIEF}, {"commit.message", .as = "message", .convert = convert_first_line},
         {"commit.author.name", .as = "author"}, {"required_approvals"}, {"enable_status_check"},
         {"status_check_contexts"}, {"user_can_push", FIELD_ZERO}, {"user_can_merge", FIELD_ZERO});
static const struct view view_ref = VIEW({"ref"});
static const struct view view_written_file = VIEW({"path"}, {"sha"});
static const struct view view_written_commit =
    VIEW({"commit.sha", FIELD_ID}, {"files", FIELD_ID, .view = &view_written_file});
static const struct view view_patch_commit = VIEW({"commit.sha", FIELD_ID});
const struct view gitea_view_sha = VIEW({"sha"});
static const struct view view_changed_file = VIEW({"filename"}, {"status"});
static const struct view view_commit =
    VIEW({"sha", FIELD_ID}, {"commit.message", FIELD_BRIEF, .as = "message"},
         {"commit.author.name", FIELD_BRIEF, .as = "author"}, {"commit.author.date", FIELD_BRIEF, .as = "date"},
         {"author.login", FIELD_BRIEF, .as = "user"}, {"parents.sha", FIELD_BRIEF},
         {"commit.verification.verified", .as = "verified"}, {"html_url"}, {"stats.additions", .as = "additions"},
         {"stats.deletions", .as = "deletions"}, {"files", .view = &view_changed_file});
const struct view gitea_view_commit_row =
    VIEW({"sha", FIELD_ID}, {"commit.message", FIELD_BRIEF, .as = "message", .convert = convert_first_line},
         {"commit.author.name", FIELD_BRIEF, .as = "author"}, {"commit.author.date", FIELD_BRIEF, .as = "date"},
         {"author.login", .as = "user"}, {"parents.sha"}, {"html_url"}, {"commit.committer.date", .as = "committed"});

static struct str convert_mode(struct str mode, struct buf *scratch)
{
    (void)scratch;
    return str_of(entry_kind_name(entry_kind_of(mode)));
}

static const struct view view_directory_entry = VIEW(
    {"path", FIELD_ID}, {"mode", FIELD_BRIEF, .as = "type", .convert = convert_mode}, {"size", FIELD_BRIEF}, {"sha"});
static const struct view view_tree_entry = VIEW({"path"}, {"mode"}, {"type"}, {"sha"}, {"size"});
static const struct view view_authorship =
    VIEW({"sha"}, {"commit.message", .as = "message"}, {"commit.author.name", .as = "name"},
         {"commit.author.email", .as = "email"}, {"commit.author.date", .as = "date"}, {"parents.sha"});
static const struct view view_blob = VIEW({"content"});
static const struct view view_pull_number = VIEW({"number"});
static const struct view view_email_privacy = VIEW({"hide_email", FIELD_ZERO});

/* Forgejo, and Gitea before 1.25, demand a "sha" with a patch and then ignore it. */
static const char *encode_any_sha(struct arena *arena, struct json *query, struct json *body)
{
    (void)query;
    row_set(arena, body, "sha", "unused");
    return NULL;
}

/* The forge hands the path to git, which would take "[id].tsx" for a pattern. */
static const char *encode_literal_path(struct arena *arena, struct json *query, struct json *body)
{
    (void)body;
    row_set(arena, query, "path", arena_printf(arena, ":(literal)%s", json_get_str(query, "path").data));
    return NULL;
}

#define HISTORY "~/commits?" BARE_COMMIT "&sha={sha}"

const struct endpoint gitea_code[] = {
    {ENDPOINT_BRANCHES, HTTP_GET, "~/branches", &view_branch, LIST()},
    {ENDPOINT_BRANCH, HTTP_GET, "~/branches/{branch}", &view_branch},
    {ENDPOINT_CREATE_BRANCH, HTTP_POST, "~/branches", &view_branch},
    {ENDPOINT_DELETE_BRANCH, HTTP_DELETE, "~/branches/{branch}"},
    {ENDPOINT_REFS, HTTP_GET, "~/git/refs/{+ref}", &view_ref, LIST(.unpaged = true)},
    {ENDPOINT_RESOLVE_REF, HTTP_GET, "~/git/commits/{ref}?" BARE_COMMIT, &gitea_view_sha},
    /* The route above takes a final ".patch" or ".diff" for a format. This one does not, but counts the whole history.
     */
    {ENDPOINT_RESOLVE_REF_IN_HISTORY, HTTP_GET, "~/commits?sha={ref}&limit=1&" BARE_COMMIT, &gitea_view_sha, LIST()},
    {ENDPOINT_COMMIT, HTTP_GET, "~/git/commits/{sha}", &view_commit},
    {ENDPOINT_COMMIT_HEADER, HTTP_GET, "~/git/commits/{sha}?" BARE_COMMIT, &view_commit},
    {ENDPOINT_COMMIT_DIFF, HTTP_GET, "~/git/commits/{sha}.diff"},
    {ENDPOINT_COMMITS, HTTP_GET, HISTORY, &gitea_view_commit_row, LIST(.empty_status = HTTP_STATUS_CONFLICT)},
    /* Given a path, the same route ignores the page size, and answers 404 when no commit touches the path. */
    {ENDPOINT_COMMITS_OF_PATH, HTTP_GET, HISTORY "&path={path}", &gitea_view_commit_row,
     LIST(.fixed = true, .empty_status = HTTP_STATUS_NOT_FOUND), .encode = encode_literal_path},
    /* Gitea's total leaves the dates out of account. */
    {ENDPOINT_DATED_COMMITS, HTTP_GET, HISTORY "&since={since}&until={until}", &gitea_view_commit_row,
     LIST(.ignore_total = true, .empty_status = HTTP_STATUS_CONFLICT), .since = {1, 25}},
    /* The compare route is unpaged and works out every commit's files; the commit list does neither. */
    {ENDPOINT_COMMITS_BETWEEN, HTTP_GET, "~/commits?" BARE_COMMIT "&sha={head}&not={base}", &gitea_view_commit_row,
     LIST()},
    {ENDPOINT_DIRECTORY, HTTP_GET, "~/git/trees/{tree}", &view_directory_entry, LIST("tree", "per_page", 1000)},
    {ENDPOINT_TREE, HTTP_GET, "~/git/trees/{tree}?recursive={whole}", &view_tree_entry, LIST("tree", "per_page", 1000)},
    {ENDPOINT_RAW_FILE, HTTP_GET, "~/raw/{+path}?ref={ref}"},
    {ENDPOINT_MEDIA_FILE, HTTP_GET, "~/media/{+path}?ref={ref}"},
    {ENDPOINT_ARCHIVE, HTTP_GET, "~/archive/{commit}.tar.gz"},
    {ENDPOINT_COMMIT_FILES, HTTP_POST, "~/contents", &view_written_commit},
    {ENDPOINT_AUTHORSHIP, HTTP_GET, "~/git/commits/{sha}?" BARE_COMMIT, &view_authorship},
    {ENDPOINT_AUTHORSHIP_BETWEEN, HTTP_GET, "~/commits?" BARE_COMMIT "&sha={head}&not={base}", &view_authorship,
     LIST()},
    /* {head} is "owner:branch". Forgejo 11 adds a remote to the fork meanwhile, and fails one of two that run at once.
     */
    {ENDPOINT_COMMITS_OF_FORK, HTTP_GET, "~/compare/{base}...{head}", &gitea_view_commit_row,
     LIST("commits", .unpaged = true)},
    {ENDPOINT_BLOB, HTTP_GET, "~/git/blobs/{sha}", &view_blob},
    /* It applies the patch with git, in a three-way merge if need be, and answers 500 when that fails. */
    {ENDPOINT_COMMIT_PATCH, HTTP_POST, "~/diffpatch", &view_patch_commit, .until = {1, 25}, .encode = encode_any_sha},
    {ENDPOINT_COMMIT_PATCH, HTTP_POST, "~/diffpatch", &view_patch_commit, .since = {1, 25}},
    /* It knows only the commit that merging the pull request left at the head of its base. */
    {ENDPOINT_PULL_OF_COMMIT, HTTP_GET, "~/commits/{sha}/pull", &view_pull_number},
    {ENDPOINT_EMAIL_PRIVACY, HTTP_GET, "/user/settings", &view_email_privacy, .repository_field = NO_REPOSITORY},
    {0},
};
