#include "ops/open_pull.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/guards/confirmation.h"
#include "engine/guards/publication.h"
#include "engine/params.h"
#include "engine/target.h"
#include "ops/access.h"

static bool is_full_name(struct arena *arena, struct str name)
{
    struct str owner = str_cut(&name, '/');
    return owner.len > 0 && name.len > 0 && !check_forge_name(arena, &owner) && !check_forge_name(arena, &name);
}

static struct next await_consent(struct call *call)
{
    concerns_are_settled(call);
    return done();
}

static struct next guard_target(struct call *call)
{
    call_guard_publication(call, STATE_OF(call, struct new_pull)->target);
    return then(await_consent);
}

bool new_pull_check(struct call *call, struct new_pull *pull)
{
    if (pull->target && !is_full_name(call->arena, str_of(pull->target))) {
        call_fail(call, "\"pr_repo\" must be owner/repo, not %s. Nothing was changed.",
                  quoted(call->arena, str_of(pull->target)));
        return false;
    }
    if (!pull->target)
        pull->target = json_get_cstr(pull->repository, "parent");
    if (str_is_nocase(str_of(pull->target), call_repository(call)))
        pull->target = NULL;
    if (pull->target && !may_reach(call, pull->target))
        return false;
    if (pull->target)
        call_spawn(call, guard_target, pull, NULL);
    return true;
}

/* A repository that has moved answers under its old name too, but a head must have the new one. */
static bool stays_at_home(const struct new_pull *pull)
{
    return !pull->target || str_is_nocase(json_get_str(pull->repository, "full_name"), pull->target);
}

static bool is_for_default_branch(const struct new_pull *pull)
{
    return !pull->base || str_is(json_get_str(pull->repository, "default_branch"), pull->base);
}

static struct next send_pull(struct call *call)
{
    struct new_pull *pull = STATE_OF(call, struct new_pull);
    const struct json *target = pull->target_row.json ? pull->target_row.json : pull->repository;
    struct str owner = repository_owner(json_get_str(pull->repository, "full_name"));
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put_str(body, "title", pull->title);
    json_put_str(body, "body", pull->body);
    json_put_cstr(body, "head",
                  stays_at_home(pull) ? pull->head : arena_printf(call->arena, "%.*s:%s", STR_ARG(owner), pull->head));
    json_put_cstr(body, "base", is_for_default_branch(pull) ? json_get_cstr(target, "default_branch") : pull->base);
    json_close(body, '}');
    call_fetch(call,
               &(struct request){ENDPOINT_CREATE_PULL, .body = buf_str(body),
                                 .fields = fields_named(ENDPOINT_CREATE_PULL, WORDS("number", "html_url"))},
               &pull->opened);
    return done();
}

static struct next read_target(struct call *call)
{
    struct new_pull *pull = STATE_OF(call, struct new_pull);
    if (!stays_at_home(pull) && is_for_default_branch(pull))
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &pull->target_row);
    return then(send_pull);
}

void call_open_pull(struct call *call, struct new_pull *pull)
{
    struct call *child = call_spawn(call, read_target, pull, &pull->outcome);
    if (!stays_at_home(pull))
        child_move_to(child, pull->target);
}

void new_pull_add(struct buf *out, const struct new_pull *pull)
{
    struct str repository = stays_at_home(pull) ? json_get_str(pull->repository, "full_name") : str_of(pull->target);
    struct buf error = {0};
    if (pull->outcome.status == HTTP_STATUS_CONFLICT) {
        buf_printf(&error,
                   "The commit was made, and joins the pull request that is already open for this branch in %.*s.",
                   STR_ARG(repository));
    } else if (pull->outcome.error) {
        buf_printf(&error,
                   "The commit was made; do not repeat it. Opening the pull request in %.*s failed "
                   "(create_pull_request does only that): %s",
                   STR_ARG(repository), pull->outcome.error);
    } else if (pull->opened.json) {
        json_open_at(out, "pull_request", '{');
        json_add_members(out, pull->opened.json);
        json_put_str(out, "repo", repository);
        json_close(out, '}');
    }
    json_put_str(out, "pull_request_error", buf_str(&error));
    buf_free(&error);
}
