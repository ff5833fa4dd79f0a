#include "tools/server/search.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_TERMS = 12, MAX_WORD = 24 };

/* How much a word counts by where the tool has it, and how a fitting or a contrary verb changes the sum. */
static const double in_name = 1.0, in_keywords = 0.85, in_summary = 0.4;
static const double same_verb = 1.3, same_word = 1.05, contrary_verb = 0.6;
/* A match must explain this part of the query's weight. A word that no tool has weighs as one that a few have. */
static const double least_coverage = 0.4, unknown_rarity = 1.5;

static const char filler[] =
    "a about all an and any are as at be been by can do does for from has have how i if in into is it its me of on one "
    "or our please so some someone that the their them there these this those to up us was we what when where which "
    "with would specific existing given certain particular single just way tool exist away";

/* The first word of each line stands for the others. */
static const char *const synonyms[] = {
    "pull pr prs mr",       "repository repo repos",
    "issue ticket",         "org organization organisation",
    "directory folder dir", "user account person people profile",
};

enum verb { VERB_NONE, VERB_READ, VERB_CREATE, VERB_EDIT, VERB_DELETE };
static const char *const verbs[] = {
    [VERB_READ] = "get list show read view see fetch display look find search browse inspect who",
    [VERB_CREATE] = "create add new make post put leave write upload give start",
    [VERB_EDIT] = "edit update modify set rename replace correct amend adjust",
    [VERB_DELETE] = "delete remove drop discard clear withdraw take throw",
};

/* These name their subject too, so they stay among the words that are looked up. */
static const char changing_verbs[] = "invite grant revoke publish protect star unstar";

/* Jobs that people ask for and that no tool does. They are ranked like tools, so that their words lead nowhere else. */
static const struct {
    const char *job, *keywords;
    bool only_changes; /* reading is offered */
} missing_jobs[] = {
    {"manages secrets or variables", "secret variable credential password"},
    {"manages keys or tokens", "ssh gpg deploy key token oauth 2fa factor"},
    {"manages runners", "runner register"},
    {"manages project boards", "kanban board card column"},
    {"follows users or lists stargazers", "stargazer follow unfollow follower"},
    {"pins or locks issues", "pin unpin lock unlock"},
    {"transfers, migrates or mirrors anything", "transfer ownership migrate import mirror"},
    {"administers the instance or its users", "admin ban suspend quota avatar email billing"},
    {"serves gists, discussions or security alerts",
     "gist snippet discussion codespace dependabot vulnerability advisory alert"},
    {"runs a stopwatch", "stopwatch timer"},
    {"changes who has access", "collaborator invite grant revoke permission access team member org user", true},
    {"stars repositories", "star unstar", true},
    {"changes webhooks", "webhook hook", true},
    {"changes branch protection", "protect protection rule", true},
    {"publishes or deletes packages", "package container registry", true},
};

struct word {
    char text[MAX_WORD + 1];
};

/* Takes the next word, in lower case. Empty at the end. */
static struct word take_word(struct str *text)
{
    struct word word = {0};
    while (text->len > 0 && !isalnum((unsigned char)text->data[0]))
        *text = str_skip(*text, 1);
    for (size_t len = 0; text->len > 0 && isalnum((unsigned char)text->data[0]); *text = str_skip(*text, 1))
        if (len < MAX_WORD)
            word.text[len++] = (char)tolower((unsigned char)text->data[0]);
    return word;
}

/* Cuts English endings, so that "labels", "labelled" and "labelling" are one word. */
static struct word stem(struct word word)
{
    struct str text = str_of(word.text);
    if (text.len > 4 && !str_take_suffix(&text, "ies") && !str_ends(text, "ss"))
        (void)(str_take_suffix(&text, "s") || (text.len > 5 && str_take_suffix(&text, "ing")) ||
               str_take_suffix(&text, "ed"));
    else if (text.len == 4 && !str_ends(text, "ss"))
        str_take_suffix(&text, "s");
    if (text.len > 3 && (strchr("ey", text.data[text.len - 1]) || text.data[text.len - 1] == text.data[text.len - 2]))
        text.len--;
    word.text[text.len] = '\0';
    return word;
}

static bool has_word(const char *text, const struct word *wanted, bool by_stem)
{
    for (struct str rest = str_of(text); rest.len > 0;) {
        struct word word = take_word(&rest);
        if (word.text[0] == wanted->text[0] && strcmp((by_stem ? stem(word) : word).text, wanted->text) == 0)
            return true;
    }
    return false;
}

static enum verb verb_of(const struct word *word)
{
    for (enum verb verb = VERB_READ; verb <= VERB_DELETE; verb++)
        if (has_word(verbs[verb], word, false))
            return verb;
    return VERB_NONE;
}

struct query {
    struct term {
        struct word stem;
        double rarity;
    } terms[MAX_TERMS];
    size_t count;
    enum verb verb;
    struct word verb_word;
    double weight; /* of all the terms */
};

static void add_term(struct query *query, struct word word)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (has_word(synonyms[i], &word, false))
            word = take_word(&(struct str){synonyms[i], strlen(synonyms[i])});
    word = stem(word);
    for (size_t i = 0; i < query->count; i++)
        if (strcmp(query->terms[i].stem.text, word.text) == 0)
            return;
    query->terms[query->count++].stem = word;
}

static void read_query(struct str text, struct query *query)
{
    for (struct word previous = {0}; text.len > 0 && query->count < MAX_TERMS;) {
        struct word word = take_word(&text);
        /* "Pull request" is one thing, and "merge request" is another name for it. */
        bool ends_phrase =
            str_starts(str_of(word.text), "request") && words_contain(WORDS("pull", "merge"), previous.text);
        if (ends_phrase && strcmp(previous.text, "merge") == 0 && query->count > 0) {
            query->count--;
            add_term(query, (struct word){"pull"});
        }
        if (!query->verb && has_word(changing_verbs, &word, false))
            query->verb = VERB_CREATE;
        if (!query->verb && (query->verb = verb_of(&word)))
            query->verb_word = word;
        if (!verb_of(&word) && !ends_phrase && strlen(word.text) > 1 && !isdigit((unsigned char)word.text[0]) &&
            !has_word(filler, &word, false))
            add_term(query, word);
        previous = word;
    }
}

static double strength_in(const struct tool *tool, const struct word *stem)
{
    return has_word(tool->name, stem, true)       ? in_name
           : has_word(tool->keywords, stem, true) ? in_keywords
           : has_word(tool->summary, stem, true)  ? in_summary
                                                  : 0;
}

static double verb_factor(const struct query *query, const struct tool *tool)
{
    struct word first = take_word(&(struct str){tool->name, strlen(tool->name)});
    enum verb own = tool->effect == EFFECT_READ ? VERB_READ : verb_of(&first);
    if (!query->verb)
        return own == VERB_DELETE ? contrary_verb : 1;
    if (!own && query->verb != VERB_READ)
        return (1 + same_verb) / 2;
    return own == query->verb ? same_verb : own == VERB_READ || query->verb == VERB_READ ? contrary_verb : 1;
}

/* Among equals, the tool whose name has fewer words that were not asked for is the nearer. */
static double name_factor(const struct query *query, const struct tool *tool)
{
    double factor = 1;
    for (struct str rest = str_of(tool->name); rest.len > 0;) {
        struct word word = take_word(&rest), cut = stem(word);
        bool was_asked = verb_of(&word) || strcmp(word.text, "request") == 0;
        factor *= strcmp(word.text, query->verb_word.text) == 0 ? same_word : 1;
        for (size_t i = 0; i < query->count; i++)
            was_asked |= strcmp(query->terms[i].stem.text, cut.text) == 0;
        factor *= was_asked ? 1 : 0.93;
    }
    return factor;
}

static int by_score(const void *left, const void *right)
{
    const struct tool_match *a = left, *b = right;
    return a->score != b->score ? COMPARE(b->score, a->score) : strcmp(a->tool->name, b->tool->name);
}

static void weigh_terms(const struct engine *engine, struct query *query, size_t tool_count)
{
    for (struct term *term = query->terms; term < query->terms + query->count; term++) {
        double users = 0;
        for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);)
            users += strength_in(at.tool, &term->stem);
        term->rarity = users > 0 ? log((double)tool_count / (users + 1)) : unknown_rarity;
        query->weight += term->rarity;
    }
}

static double coverage(const struct query *query, const struct tool *tool)
{
    double covered = 0;
    for (const struct term *term = query->terms; term < query->terms + query->count; term++)
        covered += strength_in(tool, &term->stem) > 0 ? term->rarity : 0;
    return covered / query->weight;
}

/* A missing job wins with a word of its own that the best tool does not account for, or cannot act on. */
static const char *missing_job(const struct query *query, const struct tool *best)
{
    bool only_reads = best && best->effect == EFFECT_READ;
    for (size_t i = 0; i < COUNT_OF(missing_jobs); i++) {
        for (const struct term *term = query->terms; term < query->terms + query->count; term++) {
            if (!has_word(missing_jobs[i].keywords, &term->stem, true))
                continue;
            bool is_served = best && strength_in(best, &term->stem) > in_summary;
            if (missing_jobs[i].only_changes ? query->verb > VERB_READ && (only_reads || !is_served) : !is_served)
                return missing_jobs[i].job;
        }
    }
    return NULL;
}

struct tool_search search_tools(struct arena *arena, const struct engine *engine, struct str text)
{
    struct query query = {0};
    size_t tool_count = 0;
    for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);)
        tool_count++;
    read_query(text, &query);
    weigh_terms(engine, &query, tool_count);
    struct tool_search search = {ARENA_ARRAY(arena, struct tool_match, tool_count)};
    for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);) {
        double sum = str_is_nocase(text, at.tool->name) ? 1000 : 0;
        for (const struct term *term = query.terms; term < query.terms + query.count; term++)
            sum += term->rarity * strength_in(at.tool, &term->stem);
        if (sum > 0 && strcmp(at.group->toolset, TOOLSET_DISCOVERY) != 0)
            search.matches[search.count++] =
                (struct tool_match){at.tool, sum * verb_factor(&query, at.tool) * name_factor(&query, at.tool)};
    }
    qsort(search.matches, search.count, sizeof *search.matches, by_score);
    const struct tool *best = search.matches[0].tool;
    if (best && str_is_nocase(text, best->name))
        return search;
    search.missing_job = missing_job(&query, best);
    search.nothing_fits = !best || search.missing_job || coverage(&query, best) < least_coverage;
    return search;
}
