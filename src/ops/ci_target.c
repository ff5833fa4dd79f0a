#include "ops/ci_target.h"

#include "base/json_write.h"
#include "engine/target.h"
#include "ops/access.h"
#include "ops/find_pull.h"

const struct param param_pull_index = {"index", PARAM_INTEGER, "Default: the current branch's pull request",
                                       .numbered = true, .local = true};
const struct param param_build_ref = {"ref", .description = "Branch, tag or commit", .local = true};

struct chooser {
    struct ci_target *target;
    enum ci_target_default fallback;
    struct current_branch branch;
    struct found_pull pull;
    const char *asked_repository;
};

static struct next use_found(struct call *call)
{
    struct chooser *chooser = STATE_OF(call, struct chooser);
    const struct current_branch *branch = &chooser->branch;
    struct ci_target *target = chooser->target;
    target->index = chooser->pull.index;
    if (!target->index && branch->name && chooser->fallback == DEFAULT_PULL)
        return call_fail(call, "%s Give \"index\", or open one.", chooser->pull.why_not);
    /* In a checkout, the default branch's result would be taken for that of the work at hand. */
    if (!target->index && !branch->name && (chooser->fallback == DEFAULT_PULL || branch->repository))
        return call_fail(call, "%s needs %s, because %s.", call->tool->name,
                         chooser->fallback == DEFAULT_PULL ? "\"index\", the pull request's number" : "\"ref\"",
                         branch->why_not);
    if (!target->index && branch->name) {
        target->ref = branch->name;
        target->is_branch = true;
        /* The branch is where it is pushed to. One of its name elsewhere is another branch. */
        if (branch->is_default_repository && may_reach(call, branch->repository))
            call_move_to(call, branch->repository);
    }
    if (!str_is_nocase(str_of(chooser->asked_repository), call_repository(call)))
        target->repository = call_repository(call);
    return done();
}

static struct next use_branch(struct call *call)
{
    struct chooser *chooser = STATE_OF(call, struct chooser);
    const struct current_branch *branch = &chooser->branch;
    chooser->asked_repository = call_repository(call);
    if (branch->repository && (chooser->fallback != DEFAULT_REF || branch->pull_index))
        call_find_pull(call, branch, chooser->fallback == DEFAULT_PULL, &chooser->pull);
    return then(use_found);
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

void ci_target_add(struct buf *out, const struct ci_target *target, const char *sha)
{
    json_put_cstr(out, "repo", target->repository);
    if (target->index)
        json_put_int(out, "index", target->index);
    if (target->run_id)
        json_put_int(out, "run_id", target->run_id);
    if (!str_is(str_of(sha), target->ref))
        json_put_cstr(out, "ref", target->ref);
    json_put_cstr(out, "sha", sha);
}
