#include "tools/ci/subject.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/target.h"

enum { MAX_OPEN_PAGES = 40, MAX_CLOSED_PAGES = 1 };

const struct param param_pull_index = {"index", PARAM_INTEGER, "Default: the current branch's pull request",
                                       .numbered = true, .place = PLACE_LOCAL};
const struct param param_build_ref = {"ref", .description = "Branch, tag or commit", .place = PLACE_LOCAL};

struct chooser {
    struct subject *subject;
    enum subject_default fallback;
    const char *branch;
    bool tried_closed;
    struct found pulls, viewer;
};

static struct next pick_pull(struct call *call);

static bool is_from_branch(struct call *call, void *context, const struct json *pull)
{
    (void)call;
    return str_is(json_get_str(pull, "head"), ((struct chooser *)context)->branch);
}

static struct next list_pulls(struct call *call, const struct source *source, int64_t max_pages)
{
    struct chooser *chooser = call->state;
    call_read_rows(call,
                   &(struct reading){source, VARS({"branch", chooser->branch}), .max_pages = max_pages,
                                     .keep = is_from_branch, .context = chooser},
                   &chooser->pulls);
    return then(pick_pull);
}

/* A stranger's fork may have a branch of the same name. */
static bool is_ours(struct call *call, const struct json *pull)
{
    const struct json *viewer = ((struct chooser *)call->state)->viewer.json;
    return !json_get(pull, "head_repo") || str_is_nocase(json_get_str(pull, "head_repo"), call_repository(call)) ||
           (viewer && str_equal(json_get_str(pull, "user"), json_get_str(viewer, "user")));
}

static struct next pick_pull(struct call *call)
{
    struct chooser *chooser = call->state;
    const struct pull_adapter *adapter = call_adapter(call)->pulls;
    struct buf *numbers = arena_buf(call->arena);
    size_t count = 0;
    json_each (pull, chooser->pulls.json) {
        if (!is_ours(call, pull))
            continue;
        if (count++ == 0)
            chooser->subject->index = json_get_int(pull, "number");
        buf_join(numbers, ", ", json_get_str(pull, "number"));
    }
    const char *branch = quoted(call->arena, str_of(chooser->branch));
    if (count > 1 && !chooser->tried_closed)
        return call_fail(call, "The branch %s has several open pull requests (%s): give \"index\".", branch,
                         buf_cstr(numbers));
    if (count > 0)
        return done();
    if (chooser->pulls.json->count > 0 && !chooser->viewer.json && !chooser->viewer.outcome.error) {
        call_read_row(call, &(struct reading){&adapter->viewer, .optional = true}, &chooser->viewer);
        return then(pick_pull);
    }
    if (chooser->fallback == DEFAULT_PULL_OR_REF) {
        chooser->subject->ref = chooser->branch;
        return done();
    }
    if (chooser->tried_closed)
        return call_fail(call, "No pull request was found in %s for the current branch, %s. Give \"index\", or open one.",
                         call_repository(call), branch);
    chooser->tried_closed = true;
    return list_pulls(call, &adapter->closed_pulls, MAX_CLOSED_PAGES);
}

static struct next use_branch(struct call *call)
{
    struct chooser *chooser = call->state;
    if (chooser->branch && chooser->fallback != DEFAULT_REF)
        return list_pulls(call, &call_adapter(call)->pulls->open_pulls, MAX_OPEN_PAGES);
    if (chooser->fallback == DEFAULT_PULL)
        return call_fail(call,
                         "%s needs \"index\", the pull request's number: it has a default only on a branch in a "
                         "checkout of %s.",
                         call->tool->name, call_repository(call));
    chooser->subject->ref = chooser->branch;
    return done();
}

static struct next choose(struct call *call)
{
    struct chooser *chooser = call->state;
    struct subject *subject = chooser->subject;
    *subject = (struct subject){arg_int(call, param_pull_index.name), arg_int(call, param_run_id.name),
                                arg_cstr(call, param_build_ref.name)};
    int given = (subject->index != 0) + (subject->run_id != 0) + (subject->ref != NULL);
    if (given > 1)
        return call_fail(call, "Give only one of \"%s\" and \"%s\".", subject->index ? "index" : "ref",
                         subject->run_id ? "run_id" : "ref");
    if (given == 1)
        return done();
    return then(use_branch);
}

void call_choose_subject(struct call *call, enum subject_default fallback, struct subject *subject)
{
    struct chooser *chooser = ARENA_NEW(call->arena, struct chooser);
    *chooser = (struct chooser){subject, fallback};
    call_branch(call, choose, chooser, NULL);
}

void call_read_pull(struct call *call, int64_t index, struct found *pull)
{
    call_read_row(call, &(struct reading){&call_adapter(call)->pulls->pull, VARS({"index", var_int(call, index)})},
                  pull);
}

void subject_add(struct buf *out, const struct subject *subject, const char *sha)
{
    if (subject->index)
        json_put_int(out, "index", subject->index);
    if (subject->run_id)
        json_put_int(out, "run_id", subject->run_id);
    if (!str_is(str_of(sha), subject->ref))
        json_put_cstr(out, "ref", subject->ref);
    json_put_cstr(out, "sha", sha);
}
