#include "ops/ci_target.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/checkout.h"
#include "ops/current_branch.h"

enum { MAX_OPEN_PAGES = 40, MAX_CLOSED_PAGES = 1 };

const struct param param_pull_index = {"index", PARAM_INTEGER, "Default: the current branch's pull request",
                                       .numbered = true, .local = true};
const struct param param_build_ref = {"ref", .description = "Branch, tag or commit", .local = true};

struct chooser {
    struct ci_target *target;
    enum ci_target_default fallback;
    struct current_branch branch;
    bool tried_closed;
    struct rows pulls;
};

static struct next pick_pull(struct call *call);

static bool is_from_branch(struct call *call, void *context, const struct json *pull)
{
    const struct current_branch *branch = context;
    if (!str_is(json_get_str(pull, "head"), branch->name))
        return false;
    /* A stranger's fork may have a branch of the same name. A fork that is not named is taken to be its author's. */
    if (json_get(pull, "from_fork"))
        return str_is_nocase(json_get_bool(pull, "from_fork") ? json_get_str(pull, "user") : arg_str(call, "owner"),
                             branch->owner);
    struct str owner = json_get_str(pull, "head_repo");
    const char *slash = memrchr(owner.data, '/', owner.len);
    return !slash || str_is_nocase(str_head(owner, (size_t)(slash - owner.data)), branch->owner);
}

static struct next list_pulls(struct call *call, enum endpoint_id endpoint, int64_t max_pages)
{
    struct chooser *chooser = STATE_OF(call, struct chooser);
    struct current_branch *branch = &chooser->branch;
    call_list(call,
              &(struct listing){
                  {endpoint, VARS({"branch", branch->name},
                                  {"owner_branch", arena_printf(call->arena, "%s:%s", branch->owner, branch->name)})},
                  .filter = {is_from_branch, branch},
                  .max_pages = max_pages,
                  .may_stop = true},
              &chooser->pulls);
    return then(pick_pull);
}

static struct next pick_pull(struct call *call)
{
    struct chooser *chooser = STATE_OF(call, struct chooser);
    const struct json *pulls = chooser->pulls.json;
    const char *branch = quoted(call->arena, str_of(chooser->branch.name));
    if (pulls->count > 1 && !chooser->tried_closed) {
        struct buf *numbers = arena_buf(call->arena);
        json_each (pull, pulls)
            buf_join(numbers, ", ", json_get_str(pull, "number"));
        return call_fail(call, "The branch %s has several open pull requests (%s): give \"index\".", branch,
                         buf_cstr(numbers));
    }
    if (pulls->count > 0) {
        chooser->target->index = json_get_int(pulls->first, "number");
        return done();
    }
    if (chooser->fallback == DEFAULT_PULL_OR_REF) {
        chooser->target->ref = chooser->branch.name;
        return done();
    }
    if (chooser->tried_closed)
        return call_fail(call,
                         "No pull request was found in %s for the current branch, %s. Give \"index\", or open one.",
                         call_repository(call), branch);
    chooser->tried_closed = true;
    return list_pulls(call, ENDPOINT_CLOSED_PULL_HEADS, MAX_CLOSED_PAGES);
}

static struct next use_branch(struct call *call)
{
    struct chooser *chooser = STATE_OF(call, struct chooser);
    const struct current_branch *branch = &chooser->branch;
    if (branch->name && chooser->fallback != DEFAULT_REF)
        return list_pulls(call, ENDPOINT_OPEN_PULL_HEADS, MAX_OPEN_PAGES);
    /* In a checkout, the default branch's result would be taken for that of the work at hand. */
    if (!branch->name && (chooser->fallback == DEFAULT_PULL || target_is_workspace(call)))
        return call_fail(call, "%s needs %s, because %s.", call->tool->name,
                         chooser->fallback == DEFAULT_PULL ? "\"index\", the pull request's number" : "\"ref\"",
                         branch->why_not);
    chooser->target->ref = branch->name;
    return done();
}

static struct next choose(struct call *call)
{
    struct chooser *chooser = STATE_OF(call, struct chooser);
    struct ci_target *target = chooser->target;
    *target = (struct ci_target){arg_int(call, param_pull_index.name), arg_int(call, param_run_id.name),
                                 arg_cstr(call, param_build_ref.name)};
    int given = (target->index != 0) + (target->run_id != 0) + (target->ref != NULL);
    if (given > 1)
        return call_fail(call, "Give only one of \"%s\" and \"%s\".", target->index ? "index" : "ref",
                         target->run_id ? "run_id" : "ref");
    if (given == 1)
        return done();
    call_current_branch(call, &chooser->branch);
    return then(use_branch);
}

void call_choose_ci_target(struct call *call, enum ci_target_default fallback, struct ci_target *target)
{
    call_spawn(call, choose, ARENA_MAKE(call->arena, struct chooser, target, fallback), NULL);
}

void call_read_pull(struct call *call, int64_t index, struct response *pull)
{
    call_fetch(call, &(struct request){ENDPOINT_PULL, VARS({"index", var_int(call, index)})}, pull);
}

struct last_head {
    const char *index;
    const char **sha;
    struct response commit;
};

static struct next take_last_head(struct call *call)
{
    const struct last_head *head = STATE_OF(call, struct last_head);
    if (head->commit.outcome.retryable)
        return call_fail_with(call, &head->commit.outcome);
    /* A migrated pull request may have no such ref. */
    if (json_get(head->commit.json, "sha"))
        *head->sha = json_get_cstr(head->commit.json, "sha");
    return done();
}

static struct next read_last_head(struct call *call)
{
    struct last_head *head = STATE_OF(call, struct last_head);
    call_fetch(call, &(struct request){ENDPOINT_PULL_HEAD, VARS({"index", head->index}), .optional = true},
               &head->commit);
    return then(take_last_head);
}

void call_read_pull_head(struct call *call, const struct json *pull, const char **sha)
{
    *sha = json_get_cstr(pull, "head_sha");
    if (!forge_endpoint(call->forge, ENDPOINT_PULL_HEAD) || !str_is(json_get_str(pull, "state"), "closed"))
        return;
    struct last_head *head = ARENA_MAKE(call->arena, struct last_head, json_get_cstr(pull, "number"), sha);
    call_spawn(call, read_last_head, head, NULL);
}

void ci_target_add(struct buf *out, const struct ci_target *target, const char *sha)
{
    if (target->index)
        json_put_int(out, "index", target->index);
    if (target->run_id)
        json_put_int(out, "run_id", target->run_id);
    if (!str_is(str_of(sha), target->ref))
        json_put_cstr(out, "ref", target->ref);
    json_put_cstr(out, "sha", sha);
}
