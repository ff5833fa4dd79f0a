/*  list the remotes' open pull requests --> list those of the fork's parent --> pick --> the closed ones --> pick
 *  read the branch's repository             (and again, if the owner has changed)
 *  read the branch's own commits
 *
 * A pull request is the branch's if its head has the branch's name in the repository that the branch is pushed to.
 * Failing that, it is if its head is one of the branch's own commits, which is all that an AGit one has to go by. */
#include "ops/find_pull.h"

#include "base/suggest.h"
#include "engine/checkout.h"
#include "engine/child.h"
#include "engine/listing.h"
#include "engine/target.h"

enum { MAX_OPEN_PAGES = 40, MAX_CLOSED_PAGES = 2, MAX_REPOSITORIES = 6 };
enum match { MATCH_NONE, MATCH_COMMIT, MATCH_NAME };

struct candidate {
    const char *repository;
    struct rows pulls;
};

struct search {
    const struct current_branch *branch;
    bool may_be_closed;
    struct found_pull *found;
    bool may_move, lists_closed;
    const char *head_repository; /* as the forge names it now, once that is known */
    struct response head_row;
    struct child head, reflog;
    struct candidate candidates[MAX_REPOSITORIES];
    size_t count;
};

/* Whether the branch got this commit by work on it or by fetching a pull request, and not by starting from it. */
static bool is_own_commit(const struct search *search, struct str sha)
{
    for (struct str lines = search->reflog.output ? buf_str(search->reflog.output) : STR(""); lines.len > 0;) {
        struct str action = str_cut(&lines, '\n');
        if (!str_equal(str_cut(&action, ' '), sha))
            continue;
        for (const char *const *verb = WORDS("commit", "rebase", "cherry-pick", "revert", "am:"); *verb; verb++)
            if (str_starts(action, *verb))
                return true;
        if (str_contains(action, "FETCH_HEAD") || (str_starts(action, "fetch") && str_contains(action, "pull/")))
            return true;
    }
    return false;
}

static enum match match_of(struct call *call, const struct search *search, const struct candidate *candidate,
                           const struct json *pull)
{
    struct str head = json_get_str(pull, "head"), sha = json_get_str(pull, "head_sha");
    bool has_name = search->branch->name && str_is(head, search->branch->name);
    /* GitLab does not name a fork, which is then taken to be its author's. */
    bool has_repository =
        json_get_bool(pull, "from_fork")
            ? str_equal_nocase(json_get_str(pull, "user"), repository_owner(str_of(search->head_repository)))
            : str_is_nocase(json_get(pull, "from_fork") ? str_of(candidate->repository)
                                                        : json_get_str(pull, "head_repo"),
                            search->head_repository);
    if (has_name && has_repository)
        return MATCH_NAME;
    /* A new branch starts at the head of another, so being there counts only where no branch says otherwise. */
    bool is_checked_out = (head.len == 0 || !search->branch->name) && !search->lists_closed &&
                          str_is(sha, child_text(call, &search->head));
    /* The trunk's own commits are in many pull requests of others. */
    bool may_be_renamed = !str_is(json_get_str(search->head_row.json, "default_branch"), search->branch->name);
    return sha.len > 0 && (is_checked_out || ((head.len == 0 || may_be_renamed) && is_own_commit(search, sha)))
               ? MATCH_COMMIT
               : MATCH_NONE;
}

static void list_from(struct call *call, struct search *search, size_t first)
{
    const char *name = search->branch->name;
    struct str owner = repository_owner(str_of(search->head_repository));
    const char *qualified = name ? arena_printf(call->arena, "%.*s:%s", STR_ARG(owner), name) : NULL;
    struct listing listing = {{search->lists_closed ? ENDPOINT_CLOSED_PULL_HEADS : ENDPOINT_OPEN_PULL_HEADS,
                               VARS({"branch", name}, {"owner_branch", qualified}), .optional = true},
                              .max_pages = search->lists_closed ? MAX_CLOSED_PAGES : MAX_OPEN_PAGES,
                              .may_stop = true};
    for (size_t i = first; i < search->count; i++)
        call_list(call_in(call, search->candidates[i].repository), &listing, &search->candidates[i].pulls);
}

static void add_candidate(struct call *call, struct search *search, const char *repository)
{
    for (size_t i = 0; repository && i < search->count; i++)
        if (str_is_nocase(str_of(repository), search->candidates[i].repository))
            return;
    if (repository && search->count < MAX_REPOSITORIES && forge_allows(call->forge, repository))
        search->candidates[search->count++] = (struct candidate){repository};
}

/* Takes the pull request that matches so, if the candidate has any, and says whether the search is over. */
static bool take_match(struct call *call, struct search *search, const struct candidate *candidate, enum match wanted)
{
    struct buf *numbers = arena_buf(call->arena);
    size_t count = 0;
    json_each (pull, candidate->pulls.json) {
        if (match_of(call, search, candidate, pull) != wanted)
            continue;
        buf_join(numbers, ", ", json_get_str(pull, "number"));
        if (count++ == 0)
            search->found->index = json_get_int(pull, "number");
    }
    if (count > 1 && !search->lists_closed)
        call_fail(call, "The checkout has several open pull requests in %s (%s): give \"index\".",
                  candidate->repository, buf_cstr(numbers));
    else if (count > 0)
        call_move_to(call, candidate->repository);
    return count > 0;
}

static struct next pick(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    struct buf *names = arena_buf(call->arena);
    for (enum match wanted = MATCH_NAME; wanted > MATCH_NONE; wanted--)
        for (size_t i = 0; i < search->count; i++)
            if (take_match(call, search, &search->candidates[i], wanted))
                return done();
    for (size_t i = 0; i < search->count; i++) {
        const struct candidate *candidate = &search->candidates[i];
        /* A repository that is empty, or has pull requests turned off, answers 404. */
        bool has_none = candidate->pulls.outcome.status == HTTP_STATUS_NOT_FOUND && (i > 0 || search->head_row.json);
        if (candidate->pulls.outcome.error && !has_none)
            return call_fail_with(call, &candidate->pulls.outcome);
        if (candidate->pulls.stopped && !search->lists_closed)
            return call_fail(call, "%s has too many open pull requests to seek the checkout's: give \"index\".",
                             candidate->repository);
        buf_join(names, " or ", str_of(candidate->repository));
    }
    if (search->may_be_closed && !search->lists_closed && search->branch->name) {
        search->lists_closed = true;
        list_from(call, search, 0);
        return then(pick);
    }
    search->found->why_not = arena_printf(
        call->arena,
        "No pull request was found in %s for the current branch, %s, among the open and the lately closed.",
        buf_cstr(names), quoted(call->arena, str_of(search->branch->name)));
    return done();
}

static struct next list_parent(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    const char *present_name = json_get_cstr(search->head_row.json, "full_name");
    size_t listed = search->count;
    if (search->head_row.outcome.retryable)
        return call_fail_with(call, &search->head_row.outcome);
    if (present_name && !str_is_nocase(str_of(present_name), search->head_repository)) {
        if (endpoint_names(forge_endpoint(call->forge, ENDPOINT_OPEN_PULL_HEADS), "owner_branch"))
            listed = 0;
        search->head_repository = present_name;
    }
    if (search->may_move)
        add_candidate(call, search, json_get_cstr(search->head_row.json, "parent"));
    list_from(call, search, listed);
    return then(pick);
}

static struct next list_remotes(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    const struct current_branch *branch = search->branch;
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    search->head_repository = branch->repository;
    search->may_move =
        branch->is_default_repository || str_is_nocase(str_of(branch->repository), call_repository(call));
    if (branch->pull_index &&
        (search->may_move || str_is_nocase(str_of(branch->pull_repository), call_repository(call))) &&
        forge_allows(call->forge, branch->pull_repository)) {
        search->found->index = branch->pull_index;
        call_move_to(call, branch->pull_repository);
        return done();
    }
    add_candidate(call, search, call_repository(call));
    for (const struct remote *remote = checkout && search->may_move ? checkout->remotes : NULL; remote;
         remote = remote->next)
        if (remote->connection == call->forge->connection)
            add_candidate(call, search, arena_printf(call->arena, "%s/%s", remote->owner, remote->repo));
    list_from(call, search, 0);
    if (forge_allows(call->forge, branch->repository))
        call_fetch(call_in(call, branch->repository), &(struct request){ENDPOINT_REPOSITORY, .optional = true},
                   &search->head_row);
    search->head.optional = search->reflog.optional = true;
    call_git(call, GIT_READ, WORDS("rev-parse", "--quiet", "--verify", "HEAD"), STR(""), &search->head);
    if (branch->local_ref)
        call_git(call, GIT_READ,
                 WORDS("log", "--walk-reflogs", "--no-show-signature", "--max-count=100", "--format=%H %gs",
                       branch->local_ref, "--"),
                 STR(""), &search->reflog);
    return then(list_parent);
}

void call_find_pull(struct call *call, const struct current_branch *branch, bool may_be_closed,
                    struct found_pull *found)
{
    *found = (struct found_pull){0};
    call_spawn(call, list_remotes, ARENA_MAKE(call->arena, struct search, branch, may_be_closed, found), NULL);
}
