#include "ops/refs.h"

#include "base/suggest.h"

const struct param param_ref = {"ref", .prepare = prepare_ref, .local = true};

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
    struct resolution *resolution = STATE_OF(call, struct resolution);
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
    struct resolution *resolution = STATE_OF(call, struct resolution);
    struct request request = {ENDPOINT_RESOLVE_REF, VARS({"ref", resolution->ref ? resolution->ref : "HEAD"}),
                              .subject = resolution->ref ? NULL : "any commit (the repository is empty)",
                              .optional = true};
    if (ref_ends_like_a_format(str_of(resolution->ref)) &&
        forge_endpoint(call->forge, ENDPOINT_RESOLVE_REF_IN_HISTORY)) {
        request.endpoint = ENDPOINT_RESOLVE_REF_IN_HISTORY;
        request.subject =
            arena_printf(call->arena, "the branch or tag %s", quoted(call->arena, str_of(resolution->ref)));
    }
    call_fetch(call, &request, &resolution->commit);
    return then(record);
}

void call_resolve_ref(struct call *call, const char *ref, const char **sha)
{
    call_spawn(call, ask, ARENA_MAKE(call->arena, struct resolution, ref, sha), NULL);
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
