#include "ops/refs.h"

#include "base/suggest.h"
#include "forge/quirks.h"

const struct param param_ref = {"ref", .prepare = prepare_ref, .local = true};
const struct param param_unprepared_ref = {"ref", .description = "Branch, tag or commit"};

struct resolution {
    const char *ref;
    const char **sha;
    struct response commit;
    struct response hidden; /* the branch or tag that the bare name would not reach if both existed */
};

bool is_full_sha(struct str text)
{
    return (text.len == 40 || text.len == 64) && str_while(text, "0123456789abcdef").len == text.len;
}

bool ref_is_plain(struct str ref)
{
    return !str_ends(ref, ".patch") && !str_ends(ref, ".diff") && !str_contains(ref, "~") && !str_contains(ref, "^");
}

const char *branch_ref(struct arena *arena, const char *branch)
{
    return branch ? arena_printf(arena, "refs/heads/%s", branch) : NULL;
}

static const char *describe(struct arena *arena, const char *ref)
{
    struct str name = str_of(ref);
    const char *kind = str_take_prefix(&name, "refs/heads/")  ? "branch"
                       : str_take_prefix(&name, "refs/tags/") ? "tag"
                                                              : "branch, tag or commit";
    return arena_printf(arena, "%s %s", kind, quoted(arena, name));
}

static const char *sha_in(const struct response *response)
{
    const struct json *found = response->json;
    return json_get_cstr(json_is(found, JSON_ARRAY) ? found->first : found, "sha");
}

/* The forge answers 422 for a name that git does not allow, which only means that there is no such ref. */
static bool has_failed(const struct response *response)
{
    return response->outcome.error && response->outcome.status != HTTP_STATUS_UNPROCESSABLE_ENTITY;
}

bool may_be_branch_or_tag(struct str name)
{
    return name.len > 0 && !is_full_sha(name) && !str_is(name, "HEAD") && !str_starts(name, "refs/");
}

struct next fail_ambiguous_ref(struct call *call, const char *ref, const char *place)
{
    return call_fail(call,
                     "%s is both a branch and a tag of %s, at different commits. Give \"refs/heads/%s\" for the "
                     "branch, or \"refs/tags/%s\" for the tag.",
                     quoted(call->arena, str_of(ref)), place, ref, ref);
}

static struct next check_answers(struct call *call)
{
    const struct resolution *resolution = STATE_OF(call, struct resolution);
    const char *ref = resolution->ref, *sha = sha_in(&resolution->commit), *hidden = sha_in(&resolution->hidden);

    if (has_failed(&resolution->commit))
        return call_fail_with(call, &resolution->commit.outcome);
    if (!is_full_sha(str_of(sha)))
        return call_fail(call, "%s has no %s.", call_repository(call), describe(call->arena, ref ? ref : "HEAD"));
    if (has_failed(&resolution->hidden))
        return call_fail_with(call, &resolution->hidden.outcome);
    if (hidden && strcmp(hidden, sha) != 0)
        return fail_ambiguous_ref(call, ref, call_repository(call));
    *resolution->sha = sha;
    return done();
}

static struct next ask_for_commit(struct call *call)
{
    struct resolution *resolution = STATE_OF(call, struct resolution);
    const char *ref = resolution->ref;
    if (str_contains(str_of(ref), ".."))
        return call_fail(
            call, "%s is not one branch, tag or commit. For a range, give compare_refs its two ends as base and head.",
            quoted(call->arena, str_of(ref)));
    struct request request = {ENDPOINT_RESOLVE_REF, VARS({"ref", ref ? ref : "HEAD"}),
                              .subject = ref ? describe(call->arena, ref) : "any commit (the repository is empty)",
                              .optional = true};
    if (!ref_is_plain(str_of(ref)) && forge_endpoint(call->forge, ENDPOINT_RESOLVE_REF_IN_HISTORY))
        request.endpoint = ENDPOINT_RESOLVE_REF_IN_HISTORY;
    call_fetch(call, &request, &resolution->commit);
    if (may_be_branch_or_tag(str_until(str_of(ref), "~^"))) {
        const char *kind = forge_has_quirk(call->forge, QUIRK_BRANCH_HIDES_TAG) ? "tags" : "heads";
        call_fetch(call,
                   &(struct request){request.endpoint,
                                     VARS({"ref", arena_printf(call->arena, "refs/%s/%s", kind, ref)}),
                                     .optional = true, .tolerate = HTTP_STATUS_NOT_FOUND},
                   &resolution->hidden);
    }
    return then(check_answers);
}

void call_resolve_ref(struct call *call, const char *ref, const char **sha)
{
    call_spawn(call, ask_for_commit, ARENA_MAKE(call->arena, struct resolution, ref, sha), NULL);
}

static struct next send_sha(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    preparation->wire = json_new_str(call->arena, str_of(*(const char **)preparation->state));
    return done();
}

struct next prepare_ref(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    preparation->state = ARENA_NEW(call->arena, const char *);
    call_resolve_ref(call, preparation->value->text.data, preparation->state);
    return then(send_sha);
}

const char *ref_commit(const struct call *call, const char *name)
{
    return json_get_cstr(call->wire, name);
}
