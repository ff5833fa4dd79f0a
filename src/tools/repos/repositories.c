#include "base/suggest.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/access.h"
#include "ops/params.h"
#include "ops/users.h"
#include "tools/catalog.h"

struct owner_search {
    struct outcome first_try;
    const char *prefix; /* "owner/" */
    struct response self;
};

static struct next list_from(struct call *call, enum endpoint_id endpoint)
{
    struct listing listing = rest_listing(call);
    listing.request.endpoint = endpoint;
    return rest_list(call, &listing);
}

static struct next list_of_group(struct call *call)
{
    return list_from(call, ENDPOINT_GROUP_REPOSITORIES);
}

static struct next list_of_user(struct call *call)
{
    const struct response *self = &STATE_OF(call, struct owner_search)->self;
    if (self->outcome.retryable)
        return call_fail_with(call, &self->outcome);
    bool is_self = str_equal_nocase(json_get_str(self->json, "login"), arg_str(call, "username"));
    return list_from(call, is_self ? ENDPOINT_OWNED_REPOSITORIES : ENDPOINT_USER_REPOSITORIES);
}

static struct next try_as_user(struct call *call)
{
    struct owner_search *search = STATE_OF(call, struct owner_search);
    if (search->first_try.status != HTTP_STATUS_NOT_FOUND)
        return search->first_try.error ? call_fail_with(call, &search->first_try) : done();
    if (forge_endpoint(call->forge, ENDPOINT_OWNED_REPOSITORIES) && policy_token(call))
        call_fetch(call, &(struct request){ENDPOINT_SELF, .optional = true}, &search->self);
    return then(list_of_user);
}

static struct next list_private(struct call *call)
{
    return list_from(call, ENDPOINT_PRIVATE_REPOSITORIES);
}

static struct next note_only_private(struct call *call)
{
    reply_add_remark(call, "only_private",
                     "The forge does not say whose token this is, so these are only the private repositories that it "
                     "reaches. For public ones, give \"username\".");
    return done();
}

static struct next list_by_search(struct call *call)
{
    struct owner_search *search = STATE_OF(call, struct owner_search);
    /* Forgejo 16 tells only OAuth tokens whose they are. */
    if (search->self.outcome.status == HTTP_STATUS_UNAUTHORIZED) {
        call_spawn(call, list_private, NULL, NULL);
        return then(note_only_private);
    }
    struct listing listing = rest_listing(call);
    listing.request.endpoint = search->prefix ? ENDPOINT_REPOSITORIES_LIKE_OWNER : ENDPOINT_REPOSITORIES_OF_ID;
    listing.request.vars = VARS({"prefix", search->prefix}, {"user_id", json_get_str(search->self.json, "id").data});
    listing.filter = (struct row_filter){search->prefix ? repository_has_prefix : NULL, (void *)search->prefix};
    return rest_list(call, &listing);
}

/* The usual routes need the scope read:user, which a token that is limited to chosen repositories cannot have. */
static struct next search_if_refused(struct call *call)
{
    struct owner_search *search = STATE_OF(call, struct owner_search);
    if (search->first_try.cause != CAUSE_MISSING_SCOPE || !forge_endpoint(call->forge, ENDPOINT_IDENTITY))
        return search->first_try.error ? call_fail_with(call, &search->first_try) : done();
    if (arg(call, "username"))
        search->prefix = arena_printf(call->arena, "%s/", arg_cstr(call, "username"));
    else
        call_fetch(call, &(struct request){ENDPOINT_IDENTITY, .tolerate = HTTP_STATUS_UNAUTHORIZED}, &search->self);
    return then(list_by_search);
}

static struct next list_directly(struct call *call)
{
    return list_from(call, arg(call, "username") ? ENDPOINT_USER_REPOSITORIES : ENDPOINT_MY_REPOSITORIES);
}

static struct next list_repositories(struct call *call)
{
    bool may_be_group = arg(call, "username") && forge_endpoint(call->forge, ENDPOINT_GROUP_REPOSITORIES);
    struct outcome *first_try = &CALL_STATE(call, struct owner_search)->first_try;
    call_spawn(call, may_be_group ? list_of_group : list_directly, NULL, first_try);
    return may_be_group ? then(try_as_user) : then(search_if_refused);
}

enum { MAX_SEARCH_PAGES = 40 };

static bool has_every_word(struct call *call, void *words, const struct json *repository)
{
    (void)call;
    for (const char *const *word = words; *word; word++)
        if (!strcasestr(json_get_str(repository, "full_name").data, *word) &&
            !strcasestr(json_get_str(repository, "description").data, *word))
            return false;
    return true;
}

/* The forge looks for "q" as one phrase. So it is sent the longest word, and the others are looked for here. */
static struct next search_repositories(struct call *call)
{
    struct buf *list = arena_buf(call->arena);
    for (const char *byte = arg_cstr(call, "q"); *byte; byte++)
        buf_add_char(list, (char)(*byte == ' ' || *byte == '"' ? ',' : *byte));
    const char *const *words = arena_words(call->arena, buf_str(list)), *longest = *words;
    for (const char *const *word = words; *word; word++) {
        struct str value = str_of(*word);
        const char *key = arena_cstr(call->arena, str_cut(&value, ':'));
        if (value.len > 0 && words_contain(WORDS("in", "is", "language", "org", "stars", "topic", "user"), key))
            return call_fail(call, "The argument \"q\" takes words of a name or description, and no filter such as %s.",
                             quoted(call->arena, str_of(*word)));
        longest = strlen(*word) > strlen(longest) ? *word : longest;
    }
    struct listing listing = rest_listing(call);
    if (longest)
        row_set(call->arena, call->wire, "q", longest);
    if (words_count(words) > 1) {
        listing.filter = (struct row_filter){has_every_word, (void *)words,
                                             fields_named(call->tool->endpoint, WORDS("full_name", "description"))};
        listing.max_pages = MAX_SEARCH_PAGES;
    }
    return rest_list(call, &listing);
}

static struct next fork_repository(struct call *call)
{
    call_check_new_repository(call, arg_cstr(call, arg(call, "name") ? "name" : "repo"));
    return then(rest_run);
}

/* On GitLab a group may be "group/subgroup". */
static const char *check_user_or_group(struct arena *arena, struct str *text)
{
    str_take_prefix(text, "@");
    const char *expected;
    struct str rest = *text;
    do {
        struct str part = str_cut(&rest, '/');
        expected = check_forge_name(arena, &part);
    } while (!expected && rest.len > 0);
    return expected;
}

static const struct param param_username = {"username", .description = "User or organisation",
                                            .check = check_user_or_group, .prepare = prepare_me, .local = true};
static const struct param param_organization = {"organization", .description = "Default: your own account",
                                                .check = check_forge_name};
static const struct param param_name = {"name", .description = "The fork's name", .check = check_forge_name};

static const struct param param_package_owner = {"owner", .description = "User or organisation",
                                                 .check = check_user_name, .prepare = prepare_me};
/* The forge finds nothing for a type that it does not know, such as "docker". */
static const struct param param_package_type = {
    "type", .choices = WORDS("alpine", "alt", "arch", "cargo", "chef", "composer", "conan", "conda", "container",
                             "cran", "debian", "generic", "go", "helm", "maven", "npm", "nuget", "pub", "pypi", "rpm",
                             "rubygems", "swift", "terraform", "vagrant")};

static const struct tool tools[] = {
    {
        .name = "list_repositories",
        .summary = "List the repositories that you own or work on, or those of a user or organisation.",
        .keywords = "own projects belonging",
        .scope = SCOPE_FORGE,
        .listed = true,
        .optional = PARAMS(&param_username),
        .endpoint = ENDPOINT_MY_REPOSITORIES,
        .start = list_repositories,
    },
    {
        .name = "search_repositories",
        .summary = "Find repositories across the forge by words of their name or description.",
        .keywords = "name topic keyword discover explore",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_query),
        .endpoint = ENDPOINT_SEARCH_REPOSITORIES,
        .start = search_repositories,
    },
    {
        .name = "get_repository",
        .summary = "Read a repository's default branch, URLs, topics, counts, features and your permissions.",
        .keywords = "details info metadata topics stars visibility language clone url description",
        .listed = true,
        .endpoint = ENDPOINT_REPOSITORY,
    },
    {
        .name = "list_forks",
        .summary = "List a repository's forks.",
        .keywords = "forked downstream copies network",
        .endpoint = ENDPOINT_FORKS,
    },
    {
        .name = "list_collaborators",
        .summary =
            "List the people who were added to a repository one by one, so not its owner or the members of its teams.",
        .keywords = "access permission contributor maintainer member write push",
        .endpoint = ENDPOINT_COLLABORATORS,
    },
    {
        .name = "list_branch_protections",
        .summary = "List the rules that protect branches. It needs admin rights; get_branch shows anyone what a branch "
                   "requires.",
        .keywords = "protected rule required approvals checks ruleset policy",
        .endpoint = ENDPOINT_BRANCH_PROTECTIONS,
    },
    {
        .name = "list_packages",
        .summary = "List the versions of a user's or organisation's packages, such as container images.",
        .keywords = "registry container image docker npm published",
        .scope = SCOPE_FORGE,
        .required = PARAMS(&param_package_owner),
        .optional = PARAMS(&param_package_type, &param_query),
        .endpoint = ENDPOINT_PACKAGES,
    },
    {
        .name = "list_webhooks",
        .summary = "List a repository's webhooks: the host that each calls and its events, never its URL or secret.",
        .keywords = "hook integration configured",
        .endpoint = ENDPOINT_WEBHOOKS,
    },
    {
        .name = "fork_repository",
        .summary = "Fork a repository into your account or an organisation.",
        .keywords = "copy namespace",
        .effect = EFFECT_WRITE,
        .optional = PARAMS(&param_organization, &param_name),
        .endpoint = ENDPOINT_CREATE_FORK,
        .start = fork_repository,
    },
};

const struct tool_group tools_repositories = TOOL_GROUP("repos", tools);
