/* git_fetch and git_push. Git signs in by its own means: it never gets a token of this server.
 *
 *  fetch:  lock --> list the refs --> fetch --> list them again --> answer
 *  push:   lock --> read HEAD --> read the remote's addresses and its repository --> scan the commits, and guard
 *            against publication --> push the scanned commit --> (set the upstream) --> answer */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/checkout.h"
#include "engine/fetch.h"
#include "engine/guards/confirmation.h"
#include "engine/guards/publication.h"
#include "engine/params.h"
#include "engine/policy.h"
#include "engine/refusal.h"
#include "engine/reply.h"
#include "engine/target.h"
#include "ops/access.h"
#include "tools/catalog.h"
#include "tools/git/outgoing.h"
#include "tools/git/output.h"
#include "tools/git/worktree.h"

static const char *check_remote_name(struct arena *arena, struct str *text)
{
    (void)arena;
    return !str_starts(*text, "-") && str_is_word(*text, "-_./") ? NULL : "the name of a remote, such as origin";
}

static const struct param param_remote = {"remote", .check = check_remote_name};

static const struct remote *remote_named(const struct call *call, const char *name)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    const struct remote *remote = checkout ? checkout->remotes : NULL;
    while (remote && strcmp(remote->name, name) != 0)
        remote = remote->next;
    return remote;
}

/* Makes the remote's forge and repository the call's own. False after failing the call. */
static bool enter_remote(struct call *call, const char *name)
{
    struct str checked = str_of(name);
    const struct remote *remote = check_remote_name(call->arena, &checked) ? NULL : remote_named(call, name);
    struct forge *forge = NULL;
    while (remote && (forge = engine_next_forge(call->engine, call->caller, forge)) &&
           forge->connection != remote->connection)
        continue;
    if (!forge) {
        call_fail(call, "The checkout has no remote %s on one of this server's forges%s%s. See get_server_info.",
                  quoted(call->arena, str_of(name)), remote && remote->problem ? ": " : "",
                  remote && remote->problem ? remote->problem : "");
        return false;
    }
    call->forge = forge;
    call_move_to(call, arena_printf(call->arena, "%s/%s", remote->owner, remote->repo));
    return may_reach(call, call_repository(call));
}

static const char *leading_remote(const struct call *call)
{
    const struct remote *remote = target_remote(call->engine, call->caller);
    return remote ? arena_cstr(call->arena, str_of(remote->name)) : "origin";
}

static struct next fail_transfer(struct call *call, const char *verb, const struct child *git)
{
    return call_fail(call,
                     "git %s failed: %s\n%s\nIf git could not sign in: it uses its own credential helper or SSH agent, "
                     "and cannot ask for a password here.",
                     verb, child_text(call, git), git->errors);
}

struct fetching {
    const char *remote;
    struct child before, git, after;
};

static void list_refs(struct call *call, struct child *git)
{
    call_git(call, GIT_READ,
             WORDS("for-each-ref", "--format=%(refname) %(objectname)", "--sort=refname", "refs/tags/",
                   arena_printf(call->arena, "refs/remotes/%s/", STATE_OF(call, struct fetching)->remote)),
             STR(""), git);
}

/* Both lists are sorted, and the later has every name of the earlier, so one pass compares them. */
static struct next report_fetch(struct call *call)
{
    const struct fetching *fetching = STATE_OF(call, struct fetching);
    struct row_window rows;
    row_window_init(call, &rows);
    for (struct str before = buf_str(fetching->before.output), after = buf_str(fetching->after.output);
         after.len > 0;) {
        struct str sha = str_cut(&after, '\n'), name = str_cut(&sha, ' ');
        struct str rest = before, old_sha = str_cut(&rest, '\n');
        bool is_known = str_equal(str_cut(&old_sha, ' '), name);
        before = is_known ? rest : before;
        if ((is_known && str_equal(old_sha, sha)) || str_ends(name, "/HEAD"))
            continue;
        str_take_prefix(&name, "refs/remotes/");
        json_put_str(rows.row, "ref", name);
        json_put_str(rows.row, "sha", sha);
        json_put_str(rows.row, "was", is_known ? old_sha : STR(""));
        row_window_add(&rows);
    }
    json_put_int(reply_open(call), "updated", rows.seen);
    return reply_rows(call, &rows);
}

static struct next list_fetched(struct call *call)
{
    struct fetching *fetching = STATE_OF(call, struct fetching);
    if (fetching->git.status != 0)
        return fail_transfer(call, "fetch", &fetching->git);
    list_refs(call, &fetching->after);
    return then(report_fetch);
}

/* The refspec is ours, since a configured one may overwrite local branches. */
static struct next run_fetch(struct call *call)
{
    struct fetching *fetching = STATE_OF(call, struct fetching);
    publication_note_read(call, call_repository(call));
    fetching->git.optional = true;
    call_git(call, GIT_WRITE,
             WORDS("fetch", "--quiet", "--no-prune", "--no-recurse-submodules", "--refmap=", "--", fetching->remote,
                   arena_printf(call->arena, "+refs/heads/*:refs/remotes/%s/*", fetching->remote)),
             STR(""), &fetching->git);
    return then(list_fetched);
}

static struct next choose_source(struct call *call)
{
    struct fetching *fetching = CALL_STATE(call, struct fetching);
    fetching->remote = arg(call, param_remote.name) ? arg_cstr(call, param_remote.name) : leading_remote(call);
    if (enter_remote(call, fetching->remote))
        list_refs(call, &fetching->before);
    return then(run_fetch);
}

struct pushing {
    const char *remote, *branch, *sha;
    bool has_upstream;
    struct child head, addresses, git, upstream;
    struct response repository;
};

static struct next report_push(struct call *call)
{
    const struct pushing *pushing = STATE_OF(call, struct pushing);
    struct buf *out = reply_open(call);
    json_put(out, "repo", json_get(pushing->repository.json, "full_name"));
    json_put_cstr(out, "branch", pushing->branch);
    json_put_cstr(out, "sha", pushing->sha);
    json_put_flag(out, "created", str_contains(buf_str(pushing->git.output), "\n*\t"));
    json_put_flag(out, "up_to_date", str_contains(buf_str(pushing->git.output), "\n=\t"));
    return reply_close(call);
}

static struct next set_upstream(struct call *call)
{
    struct pushing *pushing = STATE_OF(call, struct pushing);
    if (str_contains(buf_str(pushing->git.output), "\t[rejected]"))
        return call_fail(call,
                         "The branch %s on %s has commits that the local one lacks, and a push is never forced. Use "
                         "git_fetch to see them. Nothing was changed.",
                         quoted(call->arena, str_of(pushing->branch)), call_repository(call));
    if (pushing->git.status != 0)
        return fail_transfer(call, "push", &pushing->git);
    pushing->upstream.optional = true;
    if (!pushing->has_upstream)
        call_git(
            call, GIT_WRITE,
            WORDS("branch", "--quiet",
                  arena_printf(call->arena, "--set-upstream-to=refs/remotes/%s/%s", pushing->remote, pushing->branch),
                  "--", pushing->branch),
            STR(""), &pushing->upstream);
    return then(report_push);
}

static struct next run_push(struct call *call)
{
    struct pushing *pushing = STATE_OF(call, struct pushing);
    if (!concerns_are_settled(call))
        return done();
    pushing->git.optional = true;
    call_git(call, GIT_WRITE,
             WORDS("push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--", pushing->remote,
                   arena_printf(call->arena, "%s:refs/heads/%s", pushing->sha, pushing->branch)),
             STR(""), &pushing->git);
    return then(set_upstream);
}

/* "pushurl" and "pushInsteadOf" can send a push elsewhere. Going to the same repository over SSH is fine. */
static bool leads_to_remote(struct call *call, const struct remote *remote, struct str url)
{
    struct remote_address address;
    if (!remote || !checkout_read_address(&(struct checkout){0}, call->arena, arena_cstr(call->arena, url), &address) ||
        strcmp(address.host, remote->address.host) != 0)
        return false;
    return (address.port == remote->address.port && str_equal(address.path, remote->address.path)) ||
           (address.scheme == REMOTE_SSH && str_is_nocase(address.path, call_repository(call)));
}

static struct next inspect_commits(struct call *call)
{
    const struct pushing *pushing = STATE_OF(call, struct pushing);
    const struct json *repository = pushing->repository.json;
    const char *name = json_get_str(repository, "full_name").data;
    for (struct str urls = buf_str(pushing->addresses.output); urls.len > 0;)
        if (!leads_to_remote(call, remote_named(call, pushing->remote), str_cut(&urls, '\n')))
            return call_fail(call, "%s",
                             policy_refusal(call, "the remote is set up to push elsewhere than it fetches from"));
    if (!may_reach(call, name) || !require_feature(call, repository, FEATURE_CODE))
        return done();
    if (json_get_bool(repository, "empty") || !json_get(repository, "default_branch"))
        return call_fail(call, "%s",
                         policy_refusal(call, "the repository is empty, so this would become its default branch"));
    if (str_is_nocase(json_get_str(repository, "default_branch"), pushing->branch))
        return call_fail(call, "%s",
                         policy_refusal(call, "the default branch is never pushed. Make another with git_branch, and "
                                              "open a pull request"));
    /* The commits may have come from any of the remotes. */
    publication_note_checkout(call);
    call_guard_publication(call, name);
    call_scan_outgoing(call, pushing->sha, pushing->remote);
    return then(run_push);
}

static const char *push_remote(const struct call *call, const struct checkout *checkout, const char *branch)
{
    const char *name = arg_cstr(call, param_remote.name);
    if (!name || strcmp(name, ".") == 0)
        name = checkout_push_remote(checkout, branch);
    /* "." stands for the checkout itself. */
    return name && strcmp(name, ".") != 0 ? arena_cstr(call->arena, str_of(name)) : leading_remote(call);
}

static struct next choose_destination(struct call *call)
{
    struct pushing *pushing = STATE_OF(call, struct pushing);
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    struct str ref = str_of(child_text(call, &pushing->head));
    pushing->sha = arena_cstr(call->arena, str_cut(&ref, '\n'));
    if (!checkout || pushing->head.status != 0 || !str_take_prefix(&ref, "refs/heads/"))
        return call_fail(call, "The checkout is not on a branch with commits, so there is nothing to push.");
    pushing->branch = ref.data;
    pushing->remote = push_remote(call, checkout, pushing->branch);
    pushing->has_upstream = checkout_setting(checkout, "branch", pushing->branch, "merge") != NULL;
    if (!enter_remote(call, pushing->remote))
        return done();
    const char *denial = policy_write_denial(call->engine, call->caller, call->forge);
    if (denial)
        return call_fail(call, "%s", policy_refusal(call, denial));
    call_git(call, GIT_READ, WORDS("remote", "get-url", "--push", "--all", "--", pushing->remote), STR(""),
             &pushing->addresses);
    call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &pushing->repository);
    return then(inspect_commits);
}

static struct next read_head(struct call *call)
{
    call_read_head(call, &CALL_STATE(call, struct pushing)->head);
    return then(choose_destination);
}

static const struct tool tools[] = {
    {
        .name = "git_fetch",
        .summary = "Fetch a remote's branches into the local checkout. No local branch or file changes.",
        .keywords = "local remote",
        .effect = EFFECT_WRITE,
        .scope = SCOPE_CHECKOUT,
        .transfer = TRANSFER_FETCH,
        .listed = true,
        .idempotent = true,
        .optional = PARAMS(&param_remote),
        .start = choose_source,
    },
    {
        .name = "git_push",
        .summary = "Push the current branch under its own name. Never forced, and never the default branch.",
        .keywords = "local remote",
        .effect = EFFECT_WRITE,
        .scope = SCOPE_CHECKOUT,
        .transfer = TRANSFER_PUSH,
        .listed = true,
        .idempotent = true,
        .optional = PARAMS(&param_remote),
        .start = read_head,
    },
};

const struct tool_group tools_git_remotes = TOOL_GROUP("git", tools);
