#include "ops/access.h"

#include "engine/listing.h"
#include "engine/policy.h"
#include "forge/adapter.h"

static const struct view view_fork = VIEW({"full_name"});
static const struct view view_parent = VIEW({"parent.full_name", .as = "full_name"});

static bool passes(struct call *call, const char *denial)
{
    if (denial)
        call_fail(call, "%s was refused: %s. Nothing was done.", call->tool->name, denial);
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
    const struct creation *creation = call->state;
    struct str owner = creation->self.json ? json_get_str(creation->self.json, "login") : arg_str(call, "organization");
    may_reach(call, arena_printf(call->arena, "%.*s/%s", STR_ARG(owner), creation->name));
    return done();
}

static struct next find_owner(struct call *call)
{
    struct creation *creation = call->state;
    if (!arg(call, "organization"))
        call_fetch(call, &(struct request){{HTTP_GET, "/user"}, .view = &view_self}, &creation->self);
    return then(judge_creation);
}

void call_check_new_repository(struct call *call, const char *name)
{
    struct creation *creation = ARENA_NEW(call->arena, struct creation);
    creation->name = name;
    if (call->forge->connection->repositories)
        call_spawn(call, find_owner, creation, NULL);
}

/* The forge looks for a head's repository among the base's forks and its parent, under whatever name. */
struct relatives {
    const char *prefix; /* "owner/" */
    struct rows forks;
    struct response parent;
};

static bool is_owners(struct call *call, void *context, const struct json *repository)
{
    (void)call;
    return str_starts_nocase(json_get_str(repository, "full_name"), ((const struct relatives *)context)->prefix);
}

static struct next judge_relative(struct call *call)
{
    struct relatives *relatives = call->state;
    const struct json *found = rows_json(call, &relatives->forks)->first;
    if (!found && is_owners(call, relatives, relatives->parent.json))
        found = relatives->parent.json;
    if (!found)
        return call_fail(call, "No repository under %s is a fork of %s, or its parent. Nothing was done.",
                         relatives->prefix, call_repository(call));
    may_reach(call, json_get_cstr(found, "full_name"));
    return done();
}

struct next prepare_head(struct call *call)
{
    struct str branch = ((const struct preparation *)call->state)->value->text;
    if (!call->forge->connection->repositories || !str_contains(branch, ":"))
        return done();
    struct str source = str_cut(&branch, ':');
    if (str_contains(source, "/")) {
        may_reach(call, arena_cstr(call->arena, source));
        return done();
    }
    if (str_equal_nocase(source, arg_str(call, "owner")))
        return done();
    struct relatives *relatives = CALL_STATE(call, struct relatives);
    relatives->prefix = arena_printf(call->arena, "%.*s/", STR_ARG(source));
    call_list(call,
              &(struct listing){
                  {{HTTP_GET, "~/forks"}, .view = &view_fork}, .take = 1, .keep = is_owners, .context = relatives},
              &relatives->forks);
    call_fetch(call, &(struct request){{HTTP_GET, "~"}, .view = &view_parent}, &relatives->parent);
    return then(judge_relative);
}
