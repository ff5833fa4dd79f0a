/*  find each side's repository and commit --+--> list the commits ahead, and count those behind --> answer
 *                                           +--> find the merge base --> stream the diff from there --> answer
 *
 * Across forks, the commits ahead come from the forge's comparison, and the merge base is found from them. */
#include "base/json_write.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "engine/target.h"
#include "ops/access.h"
#include "ops/commit_diff.h"
#include "ops/refs.h"
#include "ops/windows.h"
#include "tools/catalog.h"

struct side {
    const char *given, *ref; /* the second without "owner:" */
    const char *repository, *sha;
};

struct comparison {
    struct side base, head;
    struct rows ahead, behind; /* across forks, `ahead` has every commit, with its parents */
    bool shows_parents;
    const char *merge_base;
    struct diff_window *window;
};

static bool crosses_forks(const struct comparison *comparison)
{
    return !str_is_nocase(str_of(comparison->base.repository), comparison->head.repository);
}

static struct buf *open_reply(struct call *call, const struct comparison *comparison)
{
    struct buf *out = reply_open(call);
    json_put_cstr(out, "base_sha", comparison->base.sha);
    json_put_cstr(out, "head_sha", comparison->head.sha);
    return out;
}

static struct next answer_commits(struct call *call)
{
    const struct comparison *comparison = STATE_OF(call, struct comparison);
    struct buf *out = open_reply(call, comparison);
    if (comparison->behind.total >= 0)
        json_put_int(out, "behind_by", comparison->behind.total);
    if (!crosses_forks(comparison))
        return reply_page(call, &comparison->ahead);
    json_each (commit, comparison->shows_parents ? NULL : comparison->ahead.json)
        json_remove(commit, "parents");
    return reply_page_of(call, json_to_lines(call->arena, comparison->ahead.json));
}

/* A fork's commit can be named only by its branch. Should that move, the cursor notices that the diff has changed. */
static struct next answer_diff(struct call *call)
{
    const struct comparison *comparison = STATE_OF(call, struct comparison);
    json_put_cstr(open_reply(call, comparison), "merge_base", comparison->merge_base);
    struct json *pins = json_new(call->arena, JSON_OBJECT);
    if (comparison->base.ref == comparison->base.given)
        row_set(call->arena, pins, "base", comparison->base.sha);
    if (comparison->head.ref == comparison->head.given && !crosses_forks(comparison))
        row_set(call->arena, pins, "head", comparison->head.sha);
    return reply_diff(call, comparison->window, pins);
}

static struct next read_diff(struct call *call)
{
    struct comparison *comparison = STATE_OF(call, struct comparison);
    if (!comparison->merge_base)
        return call_fail(call, "base and head have no commit in common, so there is no point from which to compare.");
    comparison->window = call_diff_window(call);
    call_diff_commits(call_in(call, comparison->head.repository),
                      &(struct commit_diff){comparison->merge_base, comparison->head.sha, arg(call, param_paths.name),
                                            &diff_window_sink, comparison->window});
    return then(answer_diff);
}

static bool wants_diff(const struct call *call)
{
    return arg_bool(call, "diff") || arg(call, param_paths.name);
}

static void count_behind(struct call *call, struct comparison *comparison, const char *ancestor)
{
    call_list(call,
              &(struct listing){{ENDPOINT_COMMITS_BETWEEN, VARS({"base", ancestor}, {"head", comparison->base.sha})},
                                .take = 1},
              &comparison->behind);
}

static struct next compare_in_one_repository(struct call *call)
{
    struct comparison *comparison = STATE_OF(call, struct comparison);
    if (wants_diff(call)) {
        call_find_merge_base(call, comparison->base.sha, comparison->head.sha, &comparison->merge_base);
        return done();
    }
    struct listing listing = rest_listing(call);
    listing.request.vars = VARS({"base", comparison->base.sha}, {"head", comparison->head.sha});
    call_list(call, &listing, &comparison->ahead);
    count_behind(call, comparison, comparison->head.sha);
    return done();
}

static struct next count_since_merge_base(struct call *call)
{
    struct comparison *comparison = STATE_OF(call, struct comparison);
    if (!wants_diff(call))
        count_behind(call, comparison, comparison->merge_base);
    return done();
}

static struct next find_fork_point(struct call *call)
{
    struct comparison *comparison = STATE_OF(call, struct comparison);
    const struct json *newest = json_first(comparison->ahead.json);
    if (newest && !str_is(json_get_str(newest, "sha"), comparison->head.sha))
        return call_fail(call,
                         "The branch of head moved, or a tag hides it. Try again, or compare in its own repository.");
    if (newest)
        call_find_fork_point(call, comparison->base.sha, comparison->ahead.json, &comparison->merge_base);
    else
        comparison->merge_base = comparison->head.sha;
    return then(count_since_merge_base);
}

static struct next compare_across_forks(struct call *call)
{
    struct comparison *comparison = STATE_OF(call, struct comparison);
    struct str repository = str_of(comparison->head.repository), owner = str_cut(&repository, '/');
    const char *head = arena_printf(call->arena, "%.*s:%s", STR_ARG(owner), comparison->head.ref);
    field_set shown = rest_listing(call).request.fields,
              parents = fields_named(ENDPOINT_COMMITS_OF_FORK, WORDS("parents"));
    comparison->shows_parents = shown & parents;
    call_list(call,
              &(struct listing){{ENDPOINT_COMMITS_OF_FORK, VARS({"base", comparison->base.sha}, {"head", head}),
                                 .fields = shown | parents}},
              &comparison->ahead);
    return then(find_fork_point);
}

static struct next compare_sides(struct call *call)
{
    struct comparison *comparison = STATE_OF(call, struct comparison);
    step *compare = crosses_forks(comparison) ? compare_across_forks : compare_in_one_repository;
    /* It runs in the base's repository, with the same arguments otherwise. */
    struct call *child = call_spawn(call, compare, comparison, NULL);
    child->args = json_copy(call->arena, call->args);
    call_move_to(child, comparison->base.repository);
    return wants_diff(call) ? then(read_diff) : then(answer_commits);
}

static struct next resolve_side(struct call *call)
{
    struct side *side = STATE_OF(call, struct side);
    call_resolve_ref(call_in(call, side->repository), side->ref, &side->sha);
    return done();
}

static struct next find_repository(struct call *call)
{
    struct side *side = STATE_OF(call, struct side);
    const char *colon = strchr(side->given, ':');
    side->ref = colon ? colon + 1 : side->given;
    side->repository = call_repository(call);
    if (colon)
        call_find_relative(call, (struct str){side->given, (size_t)(colon - side->given)}, &side->repository);
    return then(resolve_side);
}

static struct next compare_refs(struct call *call)
{
    struct comparison *comparison = CALL_STATE(call, struct comparison);
    comparison->base.given = arg_cstr(call, "base");
    comparison->head.given = arg_cstr(call, "head");
    call_spawn(call, find_repository, &comparison->base, NULL);
    call_spawn(call, find_repository, &comparison->head, NULL);
    return then(compare_sides);
}

static const char *check_side(struct arena *arena, struct str *text)
{
    (void)arena;
    return str_starts(*text, ":") || str_ends(*text, ":") ? "a branch, tag or commit, or a fork's owner:branch" : NULL;
}

static const struct param param_base = {"base", .description = "Branch, tag or commit", .check = check_side};
static const struct param param_head = {"head", .description = "The same, or a fork's owner:branch",
                                        .check = check_side};

static const struct tool tools[] = {
    {
        .name = "compare_refs",
        .summary = "List the commits that head has and base lacks, newest first; behind_by counts the reverse. With "
                   "diff or paths, show what head has changed since the two parted.",
        .keywords = "difference diff between two branches tags ahead behind range commits",
        .required = PARAMS(&param_base, &param_head),
        .optional = PARAMS(&param_with_diff, &param_paths, &param_max_bytes),
        .endpoint = ENDPOINT_COMMITS_BETWEEN,
        .start = compare_refs,
    },
};

const struct tool_group tools_compare = TOOL_GROUP("code", tools);
