#include "ops/refs.h"

#include "base/suggest.h"
#include "forge/native.h"

const struct param param_ref = {"ref", .prepare = prepare_ref};

struct resolution {
    const char *ref;
    const char **sha;
    struct response commit;
};

bool is_full_sha(struct str text)
{
    size_t digits = 0;
    while (digits < text.len && text.data[digits] && strchr("0123456789abcdef", text.data[digits]))
        digits++;
    return digits == text.len && (digits == 40 || digits == 64);
}

bool ref_ends_like_a_format(struct str ref)
{
    return str_ends(ref, ".patch") || str_ends(ref, ".diff");
}

static struct next record(struct call *call)
{
    struct resolution *resolution = call->state;
    const struct outcome *outcome = &resolution->commit.outcome;
    if (outcome->error && outcome->status != HTTP_STATUS_UNPROCESSABLE_ENTITY)
        return call_fail_with(call, outcome);
    const struct json *found = resolution->commit.json;
    *resolution->sha = json_get_cstr(json_is(found, JSON_ARRAY) ? found->first : found, "sha");
    if (!is_full_sha(str_of(*resolution->sha)))
        return call_fail(call, "%s has no branch, tag or commit %s.", call_repository(call),
                         quoted(call->arena, str_of(resolution->ref)));
    return done();
}

static struct next ask(struct call *call)
{
    struct resolution *resolution = call->state;
    struct request request = {{HTTP_GET, "~/git/commits/{sha}?" NATIVE_BARE_COMMIT},
                              VARS({"sha", resolution->ref ? resolution->ref : "HEAD"}),
                              .subject = resolution->ref ? NULL : "any commit (the repository is empty)",
                              .view = &native_view_commit,
                              .optional = true};
    /* Only for these, since the list counts the whole history. */
    if (ref_ends_like_a_format(str_of(resolution->ref))) {
        request.route.path = "~/commits?sha={sha}&limit=1&" NATIVE_BARE_COMMIT;
        request.subject =
            arena_printf(call->arena, "the branch or tag %s", quoted(call->arena, str_of(resolution->ref)));
        request.list = true;
    }
    call_fetch(call, &request, &resolution->commit);
    return then(record);
}

void call_resolve_ref(struct call *call, const char *ref, const char **sha)
{
    struct resolution *resolution = ARENA_NEW(call->arena, struct resolution);
    *resolution = (struct resolution){ref, sha};
    call_spawn(call, ask, resolution, NULL);
}

static struct next send_sha(struct call *call)
{
    struct preparation *preparation = call->state;
    preparation->wire = json_new_str(call->arena, str_of(*(const char **)preparation->state));
    return done();
}

struct next prepare_ref(struct call *call)
{
    struct preparation *preparation = call->state;
    preparation->state = ARENA_NEW(call->arena, const char *);
    call_resolve_ref(call, preparation->value->text.data, preparation->state);
    return then(send_sha);
}

const char *ref_commit(const struct call *call, const char *name)
{
    return json_get_cstr(call->wire, name);
}
