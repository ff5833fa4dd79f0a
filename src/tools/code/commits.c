
#include "base/json_write.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/refs.h"
#include "ops/trees.h"
#include "tools/catalog.h"

static struct next list_commits(struct call *call)
{
    struct listing listing = rest_listing(call);
    if (arg_str(call, "path").len > 0)
        listing.request.endpoint = ENDPOINT_COMMITS_OF_PATH;
    return rest_list(call, &listing);
}

struct comparison {
    struct rows ahead, behind;
};

static struct next answer_comparison(struct call *call)
{
    const struct comparison *comparison = STATE_OF(call, struct comparison);
    struct buf *out = reply_open(call);
    json_put_cstr(out, "base_sha", ref_commit(call, "base"));
    json_put_cstr(out, "head_sha", ref_commit(call, "head"));
    if (comparison->behind.total >= 0)
        json_put_int(out, "behind_by", comparison->behind.total);
    reply_add_page(call, &comparison->ahead);
    return reply_close(call);
}

static struct next compare_refs(struct call *call)
{
    struct comparison *comparison = CALL_STATE(call, struct comparison);
    struct listing listing = rest_listing(call);
    call_list(call, &listing, &comparison->ahead);
    listing.request.vars = VARS({"base", ref_commit(call, "head")}, {"head", ref_commit(call, "base")});
    call_list(call, &(struct listing){listing.request, .take = 1}, &comparison->behind);
    return then(answer_comparison);
}

static const struct param param_start = {"sha", .description = "Branch, tag or commit", .prepare = prepare_ref};
static const struct param param_touching = {"path", .exact = true, .check = check_tree_path};
static const struct param param_base = {"base", .description = "Branch, tag or commit", .prepare = prepare_ref};
static const struct param param_head = {"head", .description = "Branch, tag or commit", .prepare = prepare_ref};

static const struct tool tools[] = {
    {
        .name = "list_commits",
        .summary = "List the history of a branch or path, newest first.",
        .listed = true,
        .optional = PARAMS(&param_start, &param_touching),
        .endpoint = ENDPOINT_COMMITS,
        .start = list_commits,
    },
    {
        .name = "compare_refs",
        .summary = "List the commits that head has and base lacks, newest first; behind_by counts the reverse.",
        .required = PARAMS(&param_base, &param_head),
        .endpoint = ENDPOINT_COMMITS_BETWEEN,
        .start = compare_refs,
    },
};

const struct tool_group tools_commits = TOOL_GROUP("code", tools);
