/*  read the base branch, and its rules --> read the checks and changed files that those ask about --+--> judge
 *  read the dependencies and the reviews -----------------------------------------------------------+          */
#include "ops/merge_state.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json_write.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "forge/quirks.h"
#include "text/protection_glob.h"

enum { MAX_NAMES_BYTES = 160 };

struct merge_facts {
    const struct json *pull;
    struct merge_state *state;
    bool with_checks;
    const struct forge *forge;
    struct response base;
    struct rows rules, dependencies, protected_files;
    const struct json *rule; /* that protects the base, if the caller may see it */
    struct outcome checks;
};

static bool is_open(const struct json *pull)
{
    return str_is(json_get_str(pull, "state"), "open");
}

static bool is_protected_file(struct call *call, void *context, const struct json *file)
{
    (void)call;
    return protection_glob_matches(context, json_get_str(file, "filename"));
}

static struct next read_what_is_required(struct call *call)
{
    struct merge_facts *facts = STATE_OF(call, struct merge_facts);
    /* Forgejo 15 calls the user an administrator even when the token, limited to chosen repositories, is none. */
    if (facts->rules.outcome.status == HTTP_STATUS_FORBIDDEN)
        facts->rules.outcome = (struct outcome){0};
    json_each (rule, facts->rules.json)
        if (str_equal(json_get_str(rule, "rule_name"), json_get_str(facts->base.json, "rule_name")))
            facts->rule = rule;
    if (!facts->with_checks && json_get_bool(facts->base.json, "enable_status_check"))
        call_judge_pull(call_optional(call, &facts->checks), facts->pull, &facts->state->ci);
    if (json_get(facts->rule, "protected_file_patterns"))
        call_list(
            call,
            &(struct listing){
                {ENDPOINT_PULL_FILES, VARS({"index", json_get_cstr(facts->pull, "number")}), .optional = true},
                .take = 3,
                .filter = {is_protected_file, protection_glob_of_files(
                                                  call->arena, json_get_str(facts->rule, "protected_file_patterns"))}},
            &facts->protected_files);
    return done();
}

static struct next read_base(struct call *call)
{
    struct merge_facts *facts = STATE_OF(call, struct merge_facts);
    call_fetch(call,
               &(struct request){ENDPOINT_MERGE_ACCESS, VARS({"branch", json_get_cstr(facts->pull, "base")}),
                                 .optional = true},
               &facts->base);
    if (json_get_bool(facts->pull, "is_admin"))
        call_list(call, &(struct listing){{ENDPOINT_MERGE_RULES, .optional = true}}, &facts->rules);
    return then(read_what_is_required);
}

void call_read_merge_facts(struct call *call, const struct json *pull, bool with_checks, struct merge_state *state)
{
    struct merge_facts *facts = ARENA_MAKE(call->arena, struct merge_facts, pull, state, with_checks, call->forge);
    *state = (struct merge_state){.facts = facts};
    if (with_checks)
        call_judge_pull(call, pull, &state->ci);
    if (!is_open(pull) || !forge_endpoint(call->forge, ENDPOINT_MERGE_ACCESS))
        return;
    call_spawn(call, read_base, facts, NULL);
    call_list(call,
              &(struct listing){
                  {ENDPOINT_MERGE_DEPENDENCIES, VARS({"index", json_get_cstr(pull, "number")}), .optional = true}},
              &facts->dependencies);
}

enum certainty { DOES_NOT_BLOCK, MAY_BLOCK, BLOCKS };

static void add(struct merge_state *state, enum certainty certainty, const char *kind, const char *detail)
{
    assert(state->blocker_count < MAX_MERGE_BLOCKERS && state->unknown_count < MAX_MERGE_BLOCKERS);
    if (certainty == BLOCKS)
        state->blockers[state->blocker_count++] = (struct merge_blocker){kind, detail};
    else if (certainty == MAY_BLOCK)
        state->unknown[state->unknown_count++] = (struct merge_blocker){kind, detail};
}

/* Only the repository's administrators can see which rules a protected branch has. */
static enum certainty by_rule(const struct merge_facts *facts, const char *setting)
{
    if (facts->rule)
        return json_get_bool(facts->rule, setting) ? BLOCKS : DOES_NOT_BLOCK;
    return json_get_bool(facts->base.json, "protected") ? MAY_BLOCK : DOES_NOT_BLOCK;
}

/* A list of names after a label, cut short if it is long. */
static const char *listed(struct arena *arena, const char *label, struct str names)
{
    struct str shown = utf8_head(names, MAX_NAMES_BYTES);
    return arena_printf(arena, "%s %.*s%s", label, STR_ARG(shown), shown.len < names.len ? "..." : "");
}

static void judge_branches(struct merge_state *state)
{
    const struct merge_facts *facts = state->facts;
    const struct json *pull = facts->pull;
    struct str merge_base = json_get_str(pull, "merge_base");
    if (json_get_bool(pull, "draft"))
        add(state, BLOCKS, "draft", "it is a draft");
    /* To Gitea and Forgejo a draft is never mergeable, so its conflicts cannot be seen. */
    if (!json_get_bool(pull, "mergeable"))
        add(state, json_get_bool(pull, "draft") || !json_get(pull, "mergeable") ? MAY_BLOCK : BLOCKS, "conflict",
            "it conflicts with the base, or the forge has yet to check");
    if (merge_base.len == 0)
        return;
    if (str_equal(merge_base, json_get_str(pull, "head_sha")))
        add(state, BLOCKS, "empty", "the base has all of its commits");
    else if (!str_equal(merge_base, json_get_str(pull, "base_sha")))
        add(state,
            str_is(json_get_str(pull, "merge_style"), "fast-forward-only") ? BLOCKS
                                                                           : by_rule(facts, "block_on_outdated_branch"),
            "behind", "the base has newer commits; see update_pull_request_branch");
}

enum holdup { HOLDUP_FAILED, HOLDUP_CANCELLED, HOLDUP_PENDING, HOLDUP_NOT_REPORTED, HOLDUP_NONE };

static int by_name(const void *name, const void *check)
{
    return strcmp(name, (*(const struct check *const *)check)->name);
}

/* Why a required check that has not passed holds up the merge. Of several with its name, the worst counts. */
static enum holdup holdup_of(const struct verdict *verdict, const char *name, bool takes_warnings)
{
    const struct check **at =
        verdict->count > 0 ? bsearch(name, verdict->checks, verdict->count, sizeof *at, by_name) : NULL;
    if (!at)
        return HOLDUP_NOT_REPORTED;
    while (at > verdict->checks && by_name(name, at - 1) == 0)
        at--;
    size_t in[BUCKET_COUNT] = {0}, count = 0, warnings = 0;
    for (; at < verdict->checks + verdict->count && by_name(name, at) == 0; at++, count++) {
        in[(*at)->state.bucket]++;
        warnings += strcmp((*at)->state.word, "warning") == 0;
    }
    if (takes_warnings && warnings > 0 && warnings + in[BUCKET_PASS] == count)
        return HOLDUP_NONE;
    return in[BUCKET_FAIL]      ? HOLDUP_FAILED
           : in[BUCKET_CANCEL]  ? HOLDUP_CANCELLED
           : in[BUCKET_PENDING] ? HOLDUP_PENDING
                                : HOLDUP_NOT_REPORTED;
}

/* Such as "failed: test; pending: build, lint". */
static struct str blocking_checks(struct arena *arena, const struct merge_facts *facts, const struct verdict *verdict)
{
    bool takes_warnings = forge_knows_flavour(facts->forge) && forge_has_quirk(facts->forge, QUIRK_MERGES_ON_WARNING);
    static const char *const labels[HOLDUP_NONE] = {"failed:", "cancelled:", "pending:", "not reported:"};
    struct buf *names[HOLDUP_NONE], *text = arena_buf(arena);
    for (size_t i = 0; i < HOLDUP_NONE; i++)
        names[i] = arena_buf(arena);
    for (const char *const *name = verdict->blocking; *name; name++) {
        enum holdup holdup = holdup_of(verdict, *name, takes_warnings);
        if (holdup != HOLDUP_NONE)
            buf_join(names[holdup], ", ", str_of(*name));
    }
    for (size_t i = 0; i < HOLDUP_NONE; i++)
        if (names[i]->len > 0)
            buf_join(text, "; ", str_of(listed(arena, labels[i], buf_str(names[i]))));
    return buf_str(text);
}

static void judge_required_checks(struct arena *arena, struct merge_state *state)
{
    const struct merge_facts *facts = state->facts;
    const struct verdict *verdict = &state->ci.verdict;
    if (!json_get_bool(facts->base.json, "enable_status_check"))
        return;
    struct str blocking = facts->checks.error ? STR("") : blocking_checks(arena, facts, verdict);
    if (blocking.len > 0)
        add(state, BLOCKS, "checks", arena_cstr(arena, blocking));
    else if (facts->checks.error || words_count(verdict->unread) > 0)
        add(state, MAY_BLOCK, "checks", "not all could be read");
    else if (!json_get(facts->base.json, "status_check_contexts") &&
             strcmp(verdict_conclusion(verdict), "success") != 0)
        add(state, BLOCKS, "checks", "the rule names none, so there must be some, and all must pass");
}

static void judge_reviews(struct arena *arena, struct merge_state *state, const struct rows *reviews)
{
    const struct merge_facts *facts = state->facts;
    if (!reviews->json) {
        add(state, json_get_bool(facts->base.json, "protected") ? MAY_BLOCK : DOES_NOT_BLOCK, "approvals",
            "the reviews could not be read");
        return;
    }
    int64_t required = json_get_int(facts->base.json, "required_approvals"), approvals = 0, fresh = 0;
    struct buf *rejecting = arena_buf(arena), *awaited = arena_buf(arena);
    json_each (review, reviews->json) {
        struct str name = json_get_str(review, json_get(review, "user") ? "user" : "team");
        if (!json_get_bool(review, "official"))
            continue;
        if (review_is(review, "REQUEST_REVIEW"))
            buf_join(awaited, ", ", name.len > 0 ? name : STR("someone"));
        if (json_get_bool(review, "dismissed"))
            continue;
        if (review_is(review, "REQUEST_CHANGES"))
            buf_join(rejecting, ", ", name.len > 0 ? name : STR("someone"));
        approvals += review_is(review, "APPROVED");
        fresh += review_is(review, "APPROVED") && !json_get_bool(review, "stale");
    }
    enum certainty stale_rule = by_rule(facts, "ignore_stale_approvals");
    if (fresh < required)
        add(state, approvals < required ? BLOCKS : stale_rule, "approvals",
            arena_printf(arena, "%" PRId64 " of %" PRId64 "%s", stale_rule == BLOCKS ? fresh : approvals, required,
                         fresh == approvals     ? ""
                         : stale_rule == BLOCKS ? ", without the stale ones"
                                                : ", with the stale ones"));
    if (awaited->len > 0)
        add(state, by_rule(facts, "block_on_official_review_requests"), "approvals",
            listed(arena, "awaiting", buf_str(awaited)));
    if (rejecting->len > 0)
        add(state, by_rule(facts, "block_on_rejected_reviews"), "changes_requested",
            listed(arena, "by", buf_str(rejecting)));
}

static void judge_dependencies(struct arena *arena, struct merge_state *state)
{
    const struct rows *dependencies = &state->facts->dependencies;
    struct buf *open = arena_buf(arena);
    bool has_hidden = false;
    json_each (issue, dependencies->json) {
        has_hidden |= !json_get(issue, "number");
        /* The repository is not named, since the connection may not allow it. */
        if (json_get(issue, "number") && is_open(issue))
            buf_join(open, ", ",
                     str_equal(json_get_str(issue, "repository"), json_get_str(state->facts->pull, "base_repo"))
                         ? str_of(arena_printf(arena, "#%s", json_get_cstr(issue, "number")))
                         : STR("one in another repository"));
    }
    if (open->len > 0)
        add(state, BLOCKS, "dependencies", listed(arena, "open:", buf_str(open)));
    else if (has_hidden || dependencies->outcome.error)
        add(state, MAY_BLOCK, "dependencies", "not all could be read");
}

static void judge_protection(struct arena *arena, struct merge_state *state)
{
    const struct merge_facts *facts = state->facts;
    struct buf *files = arena_buf(arena);
    json_each (file, facts->protected_files.json)
        buf_join(files, ", ", json_get_str(file, "filename"));
    if (json_get_bool(facts->pull, "archived"))
        add(state, BLOCKS, "archived", "the repository is archived");
    else if (facts->base.json && !json_get_bool(facts->base.json, "user_can_merge"))
        add(state, BLOCKS, "permission", "this user may not merge into the base");
    if (files->len > 0)
        add(state, BLOCKS, "protected_files", listed(arena, "changes", buf_str(files)));
    else if (facts->protected_files.outcome.error)
        add(state, MAY_BLOCK, "protected_files", "the changed files could not be read");
    if (!facts->base.json)
        add(state, MAY_BLOCK, "rules", "the base branch could not be read");
    else if (json_get_bool(facts->base.json, "protected") && !facts->rule)
        add(state, MAY_BLOCK, "rules", "only administrators can see the base's rules, as on files and signing");
    else if (json_get_bool(facts->rule, "require_signed_commits"))
        add(state, MAY_BLOCK, "signing", "the base takes only signed commits, and the forge may not sign this merge");
}

/* GitHub and GitLab sum their rules up in one word, which their tables turn into a kind of blocker. */
static void judge_summary(struct arena *arena, struct merge_state *state)
{
    const char *kind = json_get_cstr(state->facts->pull, "merge_blocker");
    const char *word = json_get_cstr(state->facts->pull, "merge_summary");
    if (!kind)
        add(state, MAY_BLOCK, "rules", "the forge has yet to check");
    else if (!words_contain(WORDS("none", "draft", "conflict"), kind) ||
             (strcmp(kind, "none") != 0 && state->blocker_count == 0))
        add(state, BLOCKS, kind, arena_printf(arena, "the forge says %s", quoted(arena, str_of(word))));
}

void merge_state_judge(struct arena *arena, struct merge_state *state, const struct rows *reviews)
{
    const struct merge_facts *facts = state->facts;
    if (!is_open(facts->pull))
        return;
    judge_branches(state);
    if (!facts->base.json && !facts->base.outcome.error) {
        judge_summary(arena, state);
        return;
    }
    judge_required_checks(arena, state);
    judge_reviews(arena, state, reviews);
    judge_dependencies(arena, state);
    judge_protection(arena, state);
}

struct reading {
    const struct json *pull;
    bool with_checks;
    struct merge_state *state;
    struct rows reviews;
};

static struct next judge_reading(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    merge_state_judge(call->arena, reading->state, &reading->reviews);
    return done();
}

static struct next start_reading(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    call_read_merge_facts(call, reading->pull, reading->with_checks, reading->state);
    call_read_reviews(call, json_get_int(reading->pull, "number"), true, &reading->reviews);
    return then(judge_reading);
}

void call_read_merge_state(struct call *call, const struct json *pull, bool with_checks, struct merge_state *state)
{
    call_spawn(call, start_reading, ARENA_MAKE(call->arena, struct reading, pull, with_checks, state), NULL);
}

static void add_list(struct buf *out, const char *key, const struct merge_blocker *blockers, size_t count)
{
    json_open_at(out, key, '[');
    for (size_t i = 0; i < count; i++) {
        json_open(out, '{');
        json_put_cstr(out, "kind", blockers[i].kind);
        json_put_cstr(out, "detail", blockers[i].detail);
        json_close(out, '}');
    }
    json_close(out, ']');
}

const char *merge_state_error(const struct merge_state *state)
{
    const struct merge_facts *facts = state->facts;
    const struct outcome *outcomes[] = {&facts->base.outcome, &facts->rules.outcome, &facts->checks,
                                        &facts->dependencies.outcome, &facts->protected_files.outcome};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        if (outcomes[i]->error)
            return outcomes[i]->error;
    return NULL;
}

void merge_state_add(struct buf *out, const struct merge_state *state)
{
    if (!is_open(state->facts->pull))
        return;
    json_open_at(out, "merge", '{');
    json_put_bool(out, "ready", state->blocker_count + state->unknown_count == 0);
    if (state->blocker_count > 0)
        add_list(out, "blockers", state->blockers, state->blocker_count);
    if (state->unknown_count > 0)
        add_list(out, "unknown", state->unknown, state->unknown_count);
    json_put_cstr(out, "error", merge_state_error(state));
    json_close(out, '}');
}
