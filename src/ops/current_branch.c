#include "ops/current_branch.h"

#include "engine/checkout.h"
#include "engine/child.h"

struct lookup {
    struct current_branch *branch;
    const char *remote, *upstream;
    struct child git;
};

/* The branch tracks one of another name. That is its own only if it was not merely started from there. */
static struct next judge_upstream(struct call *call)
{
    struct lookup *lookup = STATE_OF(call, struct lookup);
    const char *trunk = arena_printf(call->arena, "refs/remotes/%s/%s", lookup->remote, lookup->upstream);
    for (struct str lines = buf_str(lookup->git.output); lines.len > 0;) {
        struct str points_to = str_cut(&lines, '\n');
        if (points_to.len == 0 || str_is(points_to, trunk))
            return done();
    }
    if (!words_contain(WORDS("main", "master"), lookup->upstream))
        lookup->branch->name = lookup->upstream;
    return done();
}

/* A branch names its remote, or has a URL in that place. Where neither leads to this forge, it is the call's own. */
static const char *repository_of(struct call *call, const struct checkout *checkout, const char *name_or_url)
{
    for (const struct remote *remote = checkout->remotes; remote; remote = remote->next)
        if (strcmp(remote->name, name_or_url) == 0 && remote->connection == call->forge->connection)
            return arena_printf(call->arena, "%s/%s", remote->owner, remote->repo);
    const struct remote *own = target_remote_named(call);
    struct remote_address address;
    if (!own || !checkout_read_address(checkout, call->arena, name_or_url, &address) ||
        strcmp(address.host, own->address.host) != 0)
        return call_repository(call);
    /* The forge may be served below a path. */
    size_t name_length = strlen(own->owner) + 1 + strlen(own->repo);
    struct str name = str_skip(address.path, own->address.path.len - MIN(name_length, own->address.path.len));
    return str_contains(name, "/") ? arena_cstr(call->arena, name) : call_repository(call);
}

/* The N of refs/pull/N/head, or of GitLab's refs/merge-requests/N/head; else 0. */
static int64_t pull_index_of(struct str ref)
{
    int64_t index;
    bool is_pull = str_take_prefix(&ref, "refs/pull/") || str_take_prefix(&ref, "refs/merge-requests/");
    return is_pull && str_to_int(str_cut(&ref, '/'), &index) && index > 0 ? index : 0;
}

static struct next name_on_remote(struct call *call)
{
    struct lookup *lookup = STATE_OF(call, struct lookup);
    struct arena *arena = call->arena;
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    struct str ref = str_of(child_text(call, &lookup->git));
    lookup->branch->local_ref = ref.len > 0 ? ref.data : NULL;
    if (!checkout || !str_take_prefix(&ref, "refs/heads/")) {
        lookup->branch->why_not = *lookup->git.errors ? lookup->git.errors : "the checkout is on no branch";
        return done();
    }
    const char *name = ref.data, *tracked = checkout_setting(checkout, "branch", name, "remote");
    const char *pushed_to = checkout_push_remote(checkout, name);
    lookup->remote = pushed_to ? arena_cstr(arena, str_of(pushed_to)) : "origin";
    lookup->branch->name = name;
    lookup->branch->repository = repository_of(call, checkout, lookup->remote);

    struct str upstream = str_of(checkout_setting(checkout, "branch", name, "merge"));
    lookup->branch->pull_index = tracked ? pull_index_of(upstream) : 0;
    lookup->branch->pull_repository = tracked ? repository_of(call, checkout, tracked) : NULL;
    if (!str_is(str_of(tracked), lookup->remote) || !str_take_prefix(&upstream, "refs/heads/") ||
        str_is(upstream, name))
        return done();
    lookup->upstream = arena_cstr(arena, upstream);
    if (str_is(str_of(checkout_setting(checkout, "push", NULL, "default")), "upstream")) {
        lookup->branch->name = lookup->upstream;
        return done();
    }
    /* Either of the first two shows as an empty line; the last names the remote's default branch. */
    call_git(call, GIT_READ,
             WORDS("for-each-ref", "--format=%(symref)",
                   arena_printf(arena, "refs/remotes/%s/%s", lookup->remote, name),
                   arena_printf(arena, "refs/heads/%s", lookup->upstream),
                   arena_printf(arena, "refs/remotes/%s/HEAD", lookup->remote)),
             STR(""), &lookup->git);
    return then(judge_upstream);
}

static struct next ask_git(struct call *call)
{
    struct lookup *lookup = STATE_OF(call, struct lookup);
    lookup->git.optional = true;
    call_git(call, GIT_READ, WORDS("symbolic-ref", "--quiet", "HEAD"), STR(""), &lookup->git);
    return then(name_on_remote);
}

void call_current_branch(struct call *call, struct current_branch *branch)
{
    *branch = (struct current_branch){0};
    if (!target_remote_named(call)) {
        branch->why_not = "the server is not running in a checkout of this repository";
        return;
    }
    branch->repository = call_repository(call);
    branch->is_default_repository = target_remote_named(call) == target_remote(call->engine, call->caller);
    call_spawn(call, ask_git, ARENA_MAKE(call->arena, struct lookup, .branch = branch), NULL);
}
