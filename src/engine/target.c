#include "engine/target.h"

#include "base/suggest.h"
#include "engine/move.h"
#include "engine/params.h"
#include "forge/quirks.h"

const char target_how_to_configure[] =
    "No forge is configured. Run `forgejo-mcp login URL`, or set FORGEJO_BASE_URL (such as https://codeberg.org) and "
    "FORGEJO_TOKEN or FORGEJO_TOKEN_FILE in this server's environment, or write ~/.config/forgejo-mcp/config.json, "
    "then restart it. `forgejo-mcp doctor` checks the result.";

struct forge *target_forge_named(const struct engine *engine, const struct caller *caller, const char *name)
{
    struct forge *forge = NULL;
    while ((forge = engine_next_forge(engine, caller, forge)) && !str_is(str_of(name), forge->connection->name))
        continue;
    return forge;
}

struct forge *target_default_forge(const struct engine *engine, const struct caller *caller)
{
    const struct remote *remote = target_remote(engine, caller);
    struct forge *forge =
        target_forge_named(engine, caller, remote ? remote->connection->name : engine->config->default_connection);
    return forge ? forge : engine_next_forge(engine, caller, NULL);
}

/* A sentence on why the checkout supplies no repository, or "". */
static const char *why_no_remote(const struct call *call)
{
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    if (!checkout || checkout_first_remote(checkout, NULL))
        return "";
    if (checkout->problem)
        return arena_printf(call->arena, " The checkout cannot be used: %s", checkout->problem);
    return checkout->remotes ? arena_printf(call->arena, " The checkout's remote \"%s\" is not used: %s.",
                                            checkout->remotes->name, checkout->remotes->problem)
                             : " The checkout has no remote on a forge.";
}

static void refuse_connection(struct call *call, const char *name)
{
    struct suggestion suggestion = {.given = str_of(name)};
    struct buf *names = arena_buf(call->arena);
    for (const struct forge *forge = NULL; (forge = engine_next_forge(call->engine, call->caller, forge));) {
        suggest_offer(&suggestion, str_of(forge->connection->name));
        buf_join(names, ", ", str_of(forge->connection->name));
    }
    if (names->len == 0)
        call_fail(call, "%s%s",
                  call->caller->connections ? "None of the connections that the caller may use exists."
                                            : target_how_to_configure,
                  why_no_remote(call));
    else
        call_fail(call, "There is no connection named %s.%s The connections are: %s.",
                  quoted(call->arena, suggestion.given), suggest_sentence(call->arena, &suggestion), buf_cstr(names));
}

/* Falling back on the other connection unasked could act on a namesake of the repository that was meant. */
static void refuse_unfit_default(struct call *call)
{
    const struct forge *other = NULL;
    while ((other = engine_next_forge(call->engine, call->caller, other)) &&
           !forge_may_serve(other, call->tool->endpoint))
        continue;
    if (other)
        call_fail(
            call,
            "%s does not work on %s, and the default connection here is \"%s\". Give \"connection\", such as \"%s\".",
            call->tool->name, call->forge->dialect->name, call->forge->connection->name, other->connection->name);
}

/* People paste a repository's address for its name. One on a connection of the caller's says which connection, too. */
static void read_repository_address(struct call *call)
{
    struct str given = arg_str(call, param_repo.name);
    if (!str_contains(given, "://"))
        return;
    const char *named = arg_cstr(call, param_connection.name);
    const struct forge *found = NULL, *usual = target_default_forge(call->engine, call->caller);
    struct str name = given;
    for (const struct forge *forge = NULL; (forge = engine_next_forge(call->engine, call->caller, forge));) {
        const char *site = arena_printf(call->arena, "%s/", url_text(call->arena, &forge->connection->base));
        if (str_starts_nocase(given, site) &&
            (named ? strcmp(named, forge->connection->name) == 0 : !found || forge == usual)) {
            found = forge;
            name = str_skip(given, strlen(site));
        }
    }
    if (!found)
        return;
    str_take_suffix(&name, "/");
    str_take_suffix(&name, ".git");
    json_set(call->args, param_repo.name, json_new_str(call->arena, name));
    row_set(call->arena, call->args, param_connection.name, found->connection->name);
}

static bool choose_forge(struct call *call)
{
    const char *name = arg_cstr(call, param_connection.name);
    const struct remote *remote = name ? NULL : target_remote_named(call);
    if (remote)
        call->forge = target_forge_named(call->engine, call->caller, remote->connection->name);
    if (!call->forge)
        call->forge = name ? target_forge_named(call->engine, call->caller, name)
                           : target_default_forge(call->engine, call->caller);
    if (!call->forge)
        refuse_connection(call, name);
    else if (!name && !forge_may_serve(call->forge, call->tool->endpoint))
        refuse_unfit_default(call);
    else if (call->forge->connection->problem && !call->caller->forge_token)
        call_fail(call, "The connection \"%s\" cannot be used: %s.", call->forge->connection->name,
                  call->forge->connection->problem);
    return !call->outcome.error;
}

static bool set_name(struct call *call, const struct param *param, struct str name)
{
    struct str repo = arg_str(call, param_repo.name);
    bool is_part_of_repo = param == &param_owner && !arg(call, param_owner.name) && str_contains(repo, "/");
    bool nests = param == &param_owner && forge_has_quirk(call->forge, QUIRK_NESTED_OWNERS);
    struct str rest = name;
    do {
        struct str part = nests ? str_cut(&rest, '/') : name;
        const char *expected = check_forge_name(call->arena, &part);
        if (expected) {
            call_fail(call, "The argument \"%s\" must be %s, not %s.", is_part_of_repo ? param_repo.name : param->name,
                      is_part_of_repo ? "a name or owner/name" : expected,
                      quoted(call->arena, is_part_of_repo ? repo : name));
            return false;
        }
    } while (nests && rest.len > 0);
    json_set(call->args, param->name, json_new_str(call->arena, name));
    return true;
}

void target_choose_repository(struct call *call)
{
    struct str owner = arg_str(call, param_owner.name), repo = arg_str(call, param_repo.name);
    const char *slash = repo.len > 0 ? memrchr(repo.data, '/', repo.len) : NULL;
    if (slash) {
        struct str named_owner = str_head(repo, (size_t)(slash - repo.data));
        if (owner.len > 0 && !str_equal_nocase(owner, named_owner)) {
            call_fail(call, "The arguments \"owner\" (%s) and \"repo\" (%s) name different owners; keep one.",
                      quoted(call->arena, owner), quoted(call->arena, repo));
            return;
        }
        owner = named_owner;
        repo = str_skip(repo, owner.len + 1);
    }
    const struct remote *remote =
        checkout_first_remote(target_checkout(call->engine, call->caller), call->forge->connection);
    if (remote && !slash && !call->tool->no_workspace && (owner.len == 0 || str_is_nocase(owner, remote->owner))) {
        owner = str_of(remote->owner);
        repo = repo.len > 0 ? repo : str_of(remote->repo);
    }
    if (owner.len == 0 || repo.len == 0)
        call_fail(call, "%s needs a repository: give \"owner\" and \"repo\", or \"repo\" as owner/name.%s",
                  call->tool->name, why_no_remote(call));
    else if (set_name(call, &param_owner, owner))
        set_name(call, &param_repo, repo);
}

struct next target_choose(struct call *call, step *successor)
{
    enum scope scope = call->tool->scope;
    if (scope == SCOPE_REPOSITORY)
        read_repository_address(call);
    if ((scope == SCOPE_REPOSITORY || scope == SCOPE_FORGE) && choose_forge(call) && scope == SCOPE_REPOSITORY)
        target_choose_repository(call);
    return then(successor);
}

struct str repository_owner(struct str repository)
{
    const char *slash = repository.len > 0 ? memrchr(repository.data, '/', repository.len) : NULL;
    return str_head(repository, slash ? (size_t)(slash - repository.data) : 0);
}

void call_move_to(struct call *call, const char *repository)
{
    struct str owner = repository_owner(str_of(repository));
    json_set(call->args, param_owner.name, json_new_str(call->arena, owner));
    json_set(call->args, param_repo.name, json_new_str(call->arena, str_skip(str_of(repository), owner.len + 1)));
}

void child_move_to(struct call *child, const char *repository)
{
    child->args = json_new(child->arena, JSON_OBJECT);
    call_move_to(child, repository);
}

struct call *call_in(struct call *call, const char *repository)
{
    struct call *child = call_start_child(call, done(), NULL, 0, NULL, false);
    child_move_to(child, repository);
    return child;
}

void call_start_look_up(struct call *call, struct next first, void *state, size_t state_size, const char *connection,
                        const char *repository)
{
    static const struct tool reader = {"look-up", .is_metadata = true};
    struct forge *forge = target_forge_named(call->engine, call->caller, connection);
    if (!forge || !forge_allows(forge, repository) || (forge->connection->problem && !call->caller->forge_token))
        return;
    struct call *child =
        call_start_child(call, first, state, state_size, ARENA_NEW(call->arena, struct outcome), false);
    child->tool = &reader;
    child->forge = forge;
    /* It follows the redirect of a moved repository by itself, and never makes the call start again. */
    child->move = ARENA_NEW(call->arena, struct move);
    child_move_to(child, repository);
}
