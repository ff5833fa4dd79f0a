/* The content of files as git stores it, by SHA. Git LFS is not followed. */
#pragma once

#include "ops/trees.h"
#include "text/patch.h"

/* The most that is compared or merged line by line. */
#define BLOB_MAX_BYTES (2 * MIB)
/* The most that Gitea and Forgejo serve as a blob, by default. */
#define BLOB_MAX_SERVED_BYTES (10 * MIB)

/* An operation: sets `content`, in the call's arena. That of a submodule is the line by which a diff shows it, and that
 * of an absent entry is empty. The entry has at most BLOB_MAX_SERVED_BYTES. */
void call_read_blob(struct call *call, const struct tree_entry *entry, struct str *content);
struct str submodule_text(struct arena *arena, const struct tree_entry *entry);
/* The SHA in the ETag of a file that is served raw, or NULL. For a file in Git LFS it is that of the LFS object. */
const char *blob_sha_in(struct arena *arena, const struct http_response *response);
struct patch_file patch_file_of(const struct tree_entry *entry);
/* An operation: sets `sha`, in `arena`, to the one that git gives this content in a repository whose SHAs are as long
 * as `any_sha`. */
void call_hash_blob(struct call *call, struct arena *arena, struct str content, const char *any_sha, const char **sha);
