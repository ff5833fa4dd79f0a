#include "forge/quirks.h"
#include "ops/ci_evidence.h"

struct required_reader {
    const char *base;
    struct evidence *evidence;
    struct response protection;
    struct rows rules;
};

static void add_required(struct call *call, struct evidence *evidence, const struct json *row)
{
    json_each (name, json_get(row, "required"))
        evidence_add(call->arena, &evidence->required, json_text(name).data);
}

static struct next take_required(struct call *call)
{
    struct required_reader *reader = STATE_OF(call, struct required_reader);
    struct evidence *evidence = reader->evidence;
    const struct outcome *rules = &reader->rules.outcome;
    evidence->required_are_patterns = !forge_has_quirk(call->forge, QUIRK_REQUIRED_ARE_NAMES);
    evidence_take(call, evidence, &reader->protection.outcome, "The checks that the base branch requires");
    add_required(call, evidence, reader->protection.json);
    /* Whoever can read a repository can read its rules, so a refusal means that its plan has none. */
    if (rules->retryable || rules->status != HTTP_STATUS_FORBIDDEN)
        evidence_take(call, evidence, rules, "The base branch's rules");
    json_each (rule, reader->rules.json)
        add_required(call, evidence, rule);
    return done();
}

static struct next read_required(struct call *call)
{
    struct required_reader *reader = STATE_OF(call, struct required_reader);
    struct request request = {ENDPOINT_REQUIRED_CHECKS, VARS({"branch", reader->base}), .optional = true,
                              .tolerate = HTTP_STATUS_NOT_FOUND};
    if (forge_endpoint(call->forge, request.endpoint))
        call_fetch(call, &request, &reader->protection);
    request = (struct request){ENDPOINT_REQUIRED_BY_RULES, request.vars, .optional = true};
    if (forge_endpoint(call->forge, request.endpoint))
        call_list(call, &(struct listing){request}, &reader->rules);
    return then(take_required);
}

void call_gather_required(struct call *call, const char *base, struct evidence *evidence)
{
    call_spawn(call, read_required, ARENA_MAKE(call->arena, struct required_reader, base, evidence), NULL);
}
