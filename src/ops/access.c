#include "ops/access.h"

#include "engine/listing.h"
#include "engine/policy.h"

static bool passes(struct call *call, const char *denial)
{
    if (denial)
        call_fail(call, "%s", policy_refusal(call, denial));
    return !denial;
}

bool may_reach(struct call *call, const char *repository)
{
    return passes(call, policy_repository_denial(call, repository));
}

bool may_act_as(struct call *call, const char *tool_name, const char *argument)
{
    const char *denial = policy_tool_denial(call->engine, call->caller, engine_tool(call->engine, str_of(tool_name)));
    return !denial ||
           passes(call, arena_printf(call->arena, "\"%s\" does the work of %s, and %s", argument, tool_name, denial));
}

struct creation {
    const char *name;
    struct response self;
};

static struct next judge_creation(struct call *call)
{
    const struct creation *creation = STATE_OF(call, struct creation);
    struct str owner = creation->self.json ? json_get_str(creation->self.json, "login") : arg_str(call, "organization");
    may_reach(call, arena_printf(call->arena, "%.*s/%s", STR_ARG(owner), creation->name));
    return done();
}

static struct next find_owner(struct call *call)
{
    struct creation *creation = STATE_OF(call, struct creation);
    if (!arg(call, "organization"))
        call_fetch(call, &(struct request){ENDPOINT_SELF}, &creation->self);
    return then(judge_creation);
}

void call_check_new_repository(struct call *call, const char *name)
{
    if (forge_is_confined(call->forge))
        call_spawn(call, find_owner, ARENA_MAKE(call->arena, struct creation, .name = name), NULL);
}

/* The forge looks for a head's repository among the base's forks and its parent, under whatever name. */
struct relatives {
    const char *prefix; /* "owner/" */
    const char **found;
    struct rows forks;
    struct response parent;
};

bool repository_has_prefix(struct call *call, void *prefix, const struct json *repository)
{
    (void)call;
    return str_starts_nocase(json_get_str(repository, "full_name"), prefix);
}

static struct next judge_relative(struct call *call)
{
    struct relatives *relatives = STATE_OF(call, struct relatives);
    const char *found = json_get_cstr(json_first(relatives->forks.json), "full_name");
    if (!found && str_starts_nocase(json_get_str(relatives->parent.json, "parent"), relatives->prefix))
        found = json_get_cstr(relatives->parent.json, "parent");
    if (!found)
        return call_fail(call, "No repository under %s is a fork of %s, or its parent. Nothing was done.",
                         relatives->prefix, call_repository(call));
    *relatives->found = found;
    may_reach(call, found);
    return done();
}

static struct next ask_relatives(struct call *call)
{
    struct relatives *relatives = STATE_OF(call, struct relatives);
    call_list(call,
              &(struct listing){
                  {ENDPOINT_FORK_NAMES}, .take = 1, .filter = {repository_has_prefix, (void *)relatives->prefix}},
              &relatives->forks);
    call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &relatives->parent);
    return then(judge_relative);
}

void call_find_relative(struct call *call, struct str source, const char **repository)
{
    if (str_contains(source, "/")) {
        *repository = arena_cstr(call->arena, source);
        may_reach(call, *repository);
    } else if (str_equal_nocase(source, arg_str(call, "owner"))) {
        *repository = call_repository(call);
    } else {
        const char *prefix = arena_printf(call->arena, "%.*s/", STR_ARG(source));
        call_spawn(call, ask_relatives, ARENA_MAKE(call->arena, struct relatives, prefix, repository), NULL);
    }
}

struct next prepare_head(struct call *call)
{
    struct str branch = STATE_OF(call, struct preparation)->value->text;
    if (forge_is_confined(call->forge) && str_contains(branch, ":"))
        call_find_relative(call, str_cut(&branch, ':'), ARENA_NEW(call->arena, const char *));
    return done();
}
