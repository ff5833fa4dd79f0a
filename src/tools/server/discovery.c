/* Reaches the tools that the default list leaves out. */
#include <ctype.h>

#include "base/json_write.h"
#include "engine/invocation.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/schema.h"
#include "tools/catalog.h"

enum { MAX_SCHEMAS = 5, MAX_NAMES = 20, MAX_WORDS = 12, POINT = 64 };

static const struct param param_words = {"query"};
static const struct param param_name = {"name"};
static const struct param param_arguments = {"arguments", PARAM_JSON, "A JSON object"};

static bool is_discovery(const struct call *call, const struct tool *tool)
{
    return strcmp(engine_toolset(call->engine, tool), TOOLSET_DISCOVERY) == 0;
}

static bool is_reachable(const struct call *call, const struct tool *tool)
{
    return tool->effect != EFFECT_ELEVATED && !is_discovery(call, tool);
}

static const char *caller_for(const struct tool *tool)
{
    return tool->effect == EFFECT_READ ? "call_read_tool" : "call_write_tool";
}

/* The word that tool names use for a common other one; otherwise the word without its plural ending. */
static const char *stem(struct arena *arena, struct str word)
{
    static const char *const synonyms[][2] = {
        {"pr", "pull"},          {"prs", "pull"},        {"update", "edit"},  {"change", "edit"},
        {"new", "create"},       {"make", "create"},     {"show", "get"},     {"read", "get"},
        {"find", "search"},      {"close", "state"},     {"reopen", "state"}, {"organization", "org"},
        {"organisation", "org"}, {"pipeline", "action"}, {"retry", "rerun"},
    };
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (str_is_nocase(word, synonyms[i][0]))
            return synonyms[i][1];
    bool shortened = word.len > 4 && (str_take_suffix(&word, "ies") || str_take_suffix(&word, "es"));
    if (!shortened && word.len > 3)
        str_take_suffix(&word, "s");
    return arena_cstr(arena, word);
}

static void split_words(struct arena *arena, struct str query, const char *words[MAX_WORDS + 1])
{
    for (size_t count = 0, len; query.len > 0 && count < MAX_WORDS; query = str_skip(query, len + 1)) {
        for (len = 0; len < query.len && isalnum((unsigned char)query.data[len]);)
            len++;
        if (len > 1)
            words[count++] = stem(arena, str_head(query, len));
    }
}

static bool has_word_starting(const char *text, const char *prefix)
{
    for (const char *at = text; (at = strcasestr(at, prefix)); at++)
        if (at == text || !isalnum((unsigned char)at[-1]))
            return true;
    return false;
}

static int score(const struct tool_cursor *at, struct str query, const char *const *words)
{
    int sum = str_is_nocase(query, at->tool->name) ? 100 : 0;
    for (; *words; words++) {
        /* A verb says less about what is wanted than a noun does. */
        if (has_word_starting(at->tool->name, *words))
            sum += 5 * str_starts_nocase(str_of(at->tool->name), *words) +
                   8 * has_word_starting(at->tool->name + strcspn(at->tool->name, "_"), *words);
        else
            sum += 2 * (strlen(*words) > 3 && has_word_starting(at->tool->summary, *words));
        sum += 2 * has_word_starting(at->group->toolset, *words);
    }
    /* Among equals, the shorter name has fewer words that were not asked for. */
    return sum > 0 ? sum * POINT - (int)strlen(at->tool->name) : 0;
}

struct match {
    const struct tool *tool;
    int score;
};

/* `withheld` becomes the best of the tools that the caller cannot use. */
static size_t rank(const struct call *call, struct match best[MAX_NAMES + 1], struct match *withheld)
{
    struct str query = arg_str(call, param_words.name);
    const char *words[MAX_WORDS + 1] = {0};
    split_words(call->arena, query, words);
    size_t count = 0;
    for (struct tool_cursor at = {0}; engine_next_tool(call->engine, &at);) {
        struct match match = {at.tool, score(&at, query, words)};
        if (match.score == 0 || is_discovery(call, at.tool))
            continue;
        bool is_off = policy_tool_denial(call->engine, call->caller, at.tool) != NULL;
        if (is_off && match.score > withheld->score)
            *withheld = match;
        if (is_off || !is_reachable(call, at.tool))
            continue;
        size_t slot = count;
        for (; slot > 0 && best[slot - 1].score < match.score; slot--)
            best[slot] = best[slot - 1];
        best[slot] = match;
        count = MIN(count + 1, MAX_NAMES);
    }
    return count;
}

static struct next find_tools(struct call *call)
{
    struct match best[MAX_NAMES + 1] = {0}, withheld = {0};
    size_t count = rank(call, best, &withheld), shown = 0;
    struct schema_context context = schema_context_for(call->arena, call->engine, call->caller);
    struct buf *out = reply_open(call);
    json_open_at(out, "tools", '[');
    for (; shown < MIN(count, MAX_SCHEMAS) && best[shown].score * 3 > best[0].score * 2; shown++) {
        json_open(out, '{');
        schema_add_tool(call->arena, out, &context, best[shown].tool);
        json_put_cstr(out, "call_with", caller_for(best[shown].tool));
        json_close(out, '}');
    }
    json_close(out, ']');
    const char *others[MAX_NAMES + 1] = {0};
    for (size_t i = shown; i < count; i++)
        others[i - shown] = best[i].tool->name;
    if (others[0])
        json_put_words(out, "other_matches", others);
    /* It goes unnamed, like every tool that cannot be used. */
    if (withheld.score / POINT > best[0].score / POINT)
        json_put_cstr(out, "note",
                      arena_printf(call->arena, "The best match is switched off: %s.",
                                   policy_tool_denial(call->engine, call->caller, withheld.tool)));
    else if (count == 0)
        json_put_cstr(out, "note",
                      "Nothing that is enabled matches. Try a toolset: repos, code, issues, labels, pulls, ci, "
                      "releases, wiki or people.");
    return reply_close(call);
}

static struct next call_named(struct call *call)
{
    struct str name = arg_str(call, param_name.name);
    const struct tool *tool = engine_tool(call->engine, name);
    if (!tool)
        return call_fail(call, "%s Look for it with find_tools.",
                         policy_unknown_tool(call->arena, call->engine, call->caller, name));
    const char *denial = NULL;
    if (!is_reachable(call, tool))
        denial = "it can only be called directly, where it is listed";
    else if (tool->effect != EFFECT_READ && call->tool->effect == EFFECT_READ)
        denial = "it makes changes, so it needs call_write_tool";
    if (denial) {
        call_refuse_tool(call, tool, denial);
        return done();
    }
    struct json *arguments = arg(call, param_arguments.name), *connection = arg(call, param_connection.name);
    if (connection && !json_get(arguments, param_connection.name)) {
        arguments = arguments ? arguments : json_new(call->arena, JSON_OBJECT);
        json_set(arguments, param_connection.name, json_copy(call->arena, connection));
    }
    call_tool(call, tool, arguments, call->reply);
    return done();
}

static const struct tool tools[] = {
    {
        .name = "find_tools",
        .summary = "Find unlisted tools by a few words: branches, tags, releases, wiki, milestones, labels, "
                   "reviews, Actions, users, notifications, searches and more.",
        .scope = SCOPE_SERVER,
        .listed = true,
        .required = PARAMS(&param_words),
        .start = find_tools,
    },
    {
        .name = "call_read_tool",
        .summary = "Run a read-only tool that find_tools found.",
        .scope = SCOPE_SERVER,
        .listed = true,
        .required = PARAMS(&param_name),
        .optional = PARAMS(&param_arguments),
        .start = call_named,
    },
    {
        .name = "call_write_tool",
        .summary = "Run a tool that find_tools found and that makes changes.",
        .effect = EFFECT_DESTRUCTIVE,
        .scope = SCOPE_SERVER,
        .listed = true,
        .required = PARAMS(&param_name),
        .optional = PARAMS(&param_arguments),
        .start = call_named,
    },
};

const struct tool_group tools_discovery = TOOL_GROUP(TOOLSET_DISCOVERY, tools);
