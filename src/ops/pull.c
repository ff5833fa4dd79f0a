#include "ops/pull.h"

#include <inttypes.h>

enum { MAX_SETTLING_READS = 10, SETTLING_MS = 300 };

void call_read_pull(struct call *call, int64_t index, struct response *pull)
{
    call_fetch(call, &(struct request){ENDPOINT_PULL, VARS({"index", var_int(call, index)})}, pull);
}

/* A connection remembers the heads of a few pull requests, each as "owner/repo#index sha". */
static struct buf *head_memory(const struct call *call, int64_t index)
{
    return &call->forge->pull_heads[(size_t)index % COUNT_OF(call->forge->pull_heads)];
}

static const char *head_memory_key(const struct call *call, int64_t index)
{
    return arena_printf(call->arena, "%s#%" PRId64 " ", call_repository(call), index);
}

const char *earlier_diff_head(const struct call *call, int64_t index)
{
    struct str entry = buf_str(head_memory(call, index));
    return str_take_prefix(&entry, head_memory_key(call, index)) ? arena_cstr(call->arena, entry) : NULL;
}

struct head_reading {
    int64_t index;
    const char **sha; /* left as it is where no head is found */
    struct response commit, pull;
    bool falls_back_on_row;
};

static struct next take_head(struct call *call)
{
    struct head_reading *head = STATE_OF(call, struct head_reading);
    const char *sha =
        head->pull.json ? json_get_cstr(head->pull.json, "head_sha") : json_get_cstr(head->commit.json, "sha");
    if (head->commit.outcome.retryable)
        return call_fail_with(call, &head->commit.outcome);
    if (!sha && head->falls_back_on_row) {
        head->falls_back_on_row = false;
        call_read_pull(call, head->index, &head->pull);
        return then(take_head);
    }
    if (sha) {
        struct buf *memory = head_memory(call, head->index);
        memory->len = 0;
        buf_printf(memory, "%s%s", head_memory_key(call, head->index), sha);
        *head->sha = sha;
    }
    return done();
}

/* Gitea and Forgejo make the diff from refs/pull/N/head. A pull request that was migrated may lack that ref. */
static struct next read_pull_ref(struct call *call)
{
    struct head_reading *head = STATE_OF(call, struct head_reading);
    if (forge_endpoint(call->forge, ENDPOINT_PULL_HEAD))
        call_fetch(call,
                   &(struct request){ENDPOINT_PULL_HEAD, VARS({"index", var_int(call, head->index)}), .optional = true,
                                     .tolerate = HTTP_STATUS_NOT_FOUND},
                   &head->commit);
    return then(take_head);
}

static void call_read_pull_ref(struct call *call, int64_t index, const char **sha)
{
    call_spawn(call, read_pull_ref, ARENA_MAKE(call->arena, struct head_reading, index, sha), NULL);
}

void call_read_pull_head(struct call *call, const struct json *pull, const char **sha)
{
    *sha = json_get_cstr(pull, "head_sha");
    if (str_is(json_get_str(pull, "state"), "closed"))
        call_read_pull_ref(call, json_get_int(pull, "number"), sha);
}

void call_read_diff_head(struct call *call, int64_t index, const char **sha)
{
    *sha = NULL;
    call_spawn(call, read_pull_ref, ARENA_MAKE(call->arena, struct head_reading, index, sha, .falls_back_on_row = true),
               NULL);
}

struct settling {
    int64_t index;
    struct settled_pull *pull;
    struct response response;
    const char *ref;
    int reads;
};

static struct next read_row_and_ref(struct call *call);

static struct next compare_heads(struct call *call)
{
    struct settling *settling = STATE_OF(call, struct settling);
    struct json *row = settling->pull->row = settling->response.json;
    if (settling->ref && str_is(json_get_str(row, "state"), "closed"))
        pull_row_set_head(call->arena, row, settling->ref);
    if (!settling->ref || str_is(json_get_str(row, "head_sha"), settling->ref))
        return done();
    /* Gitea and Forgejo do not move the ref when a pull request is reopened through the API. */
    if (++settling->reads == MAX_SETTLING_READS) {
        settling->pull->diff_lag =
            arena_printf(call->arena,
                         "The forge's diff is still of the earlier commit %s. Just after a push, ask again. Commits "
                         "that were pushed "
                         "while the pull request was closed appear only with the next push; compare_refs shows them.",
                         settling->ref);
        return done();
    }
    settling->pull->has_waited = true;
    call_sleep(call, SETTLING_MS);
    return then(read_row_and_ref);
}

static struct next read_row_and_ref(struct call *call)
{
    struct settling *settling = STATE_OF(call, struct settling);
    call_read_pull(call, settling->index, &settling->response);
    call_read_pull_ref(call, settling->index, &settling->ref);
    return then(compare_heads);
}

void call_read_settled_pull(struct call *call, int64_t index, struct settled_pull *pull)
{
    call_spawn(call, read_row_and_ref, ARENA_MAKE(call->arena, struct settling, index, pull), NULL);
}

const char *pull_state(const struct json *pull)
{
    return json_get_bool(pull, "merged") ? "merged" : json_get_str(pull, "state").data;
}

void pull_row_set_head(struct arena *arena, struct json *pull, const char *sha)
{
    if (str_is(json_get_str(pull, "head_sha"), sha))
        return;
    row_set(arena, pull, "head_sha", sha);
    for (const char *const *count = WORDS("changed_files", "additions", "deletions"); *count; count++)
        json_remove(pull, *count);
}

void pull_show_agit(struct arena *arena, struct json *pull)
{
    if (json_get(pull, "head") || !json_get(pull, "head_ref"))
        return;
    row_set(arena, pull, "head", json_get_cstr(pull, "head_ref"));
    row_set_flag(arena, pull, "agit", true);
}
