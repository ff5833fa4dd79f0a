/* An organisation's teams. */
#include "base/suggest.h"
#include "engine/rest.h"
#include "ops/users.h"
#include "tools/catalog.h"

static struct next list_members_of(struct call *call, const char *id)
{
    struct listing listing = rest_listing(call);
    listing.request.vars = VARS({"id", id});
    return rest_list(call, &listing);
}

static struct next find_team(struct call *call)
{
    const struct json *teams = STATE_OF(call, struct rows)->json;
    struct suggestion suggestion = {.given = arg_str(call, "team")};
    const char *id = NULL;
    json_each (team, teams) {
        if (str_equal_nocase(json_get_str(team, "name"), suggestion.given))
            return list_members_of(call, json_get_cstr(team, "id"));
        id = str_equal(json_get_str(team, "id"), suggestion.given) ? json_get_cstr(team, "id") : id;
        suggest_offer(&suggestion, json_get_str(team, "name"));
    }
    return id ? list_members_of(call, id)
              : call_fail(call, "%s has no team %s.%s See list_teams.", arg_cstr(call, "org"),
                          quoted(call->arena, suggestion.given), suggest_sentence(call->arena, &suggestion));
}

static struct next list_members(struct call *call)
{
    int64_t id;
    if (arg(call, "org")) {
        call_list(call, &(struct listing){{ENDPOINT_TEAMS}}, CALL_STATE(call, struct rows));
        return then(find_team);
    }
    return str_to_int(arg_str(call, "team"), &id)
               ? list_members_of(call, arg_cstr(call, "team"))
               : call_fail(call, "list_team_members needs \"org\" to find a team by its name.");
}

static const struct param param_org = {"org", .check = check_user_name, .local = true};
static const struct param param_team = {"team", .description = "Its id, or its name beside org", .numbered = true,
                                        .local = true};

static const struct tool tools[] = {
    {
        .name = "list_teams",
        .summary = "List the teams of an organisation that you belong to.",
        .keywords = "org groups",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_org),
        .endpoint = ENDPOINT_TEAMS,
    },
    {
        .name = "list_team_members",
        .summary = "List the members of an organisation's team.",
        .keywords = "users belongs org",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_team),
        .optional = PARAMS(&param_org),
        .endpoint = ENDPOINT_TEAM_MEMBERS,
        .start = list_members,
    },
};

const struct tool_group tools_teams = TOOL_GROUP("people", tools);
