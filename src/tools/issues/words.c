/*  split "q" --> learn the flavour --> (probe the indexer) --> (search for each word) --> sort the results
 *
 * The caller then lists the rarest word's issues, and keeps those that the other words found too. */
#include "tools/issues/words.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "engine/flavour.h"
#include "engine/params.h"
#include "engine/rest.h"
#include "forge/quirks.h"

/* A word with more pages of results than this is looked for in titles and bodies instead. */
enum { MAX_WORD_PAGES = 10 };

struct issue_key {
    int64_t number;
    struct str repository;
};

/* The prefixes of the forges' own search boxes, with the arguments that may do their work. */
static const struct {
    const char *prefix, *const *arguments;
} qualifiers[] = {
    {"is:pr", WORDS("type")},
    {"is:issue", WORDS("type")},
    {"is:", WORDS("state")},
    {"state:", WORDS("state")},
    {"type:", WORDS("type")},
    {"label:", WORDS("labels")},
    {"labels:", WORDS("labels")},
    {"no:label", WORDS("unlabelled")},
    {"milestone:", WORDS("milestones")},
    {"author:", WORDS("created_by", "created")},
    {"assignee:", WORDS("assigned_by", "assigned")},
    {"mentions:", WORDS("mentioned_by", "mentioned")},
    {"review:", WORDS("review_requested")},
    {"review-requested:", WORDS("review_requested")},
    {"updated:", WORDS("since")},
    {"modified:", WORDS("since")},
    {"sort:", WORDS("sort")},
    {"repo:", WORDS("repo")},
    {"org:", WORDS("owner")},
    {"user:", WORDS("owner")},
    {"no:"},
    {"in:"},
    {"created:"},
    {"closed:"},
    {"involves:"},
};

/* What to pass in place of a word that belongs to a query language, or NULL for an ordinary word. */
static const char *advice_for(const struct call *call, struct str word)
{
    if (str_is(word, "OR") || str_is(word, "NOT"))
        return "Search once for each alternative";
    str_take_prefix(&word, "-");
    struct signature signature;
    tool_signature(call->tool, &signature);
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        if (!str_starts_nocase(word, qualifiers[i].prefix) || str_ends(word, ":") || str_contains(word, "::"))
            continue;
        for (const char *const *name = qualifiers[i].arguments; name && *name; name++)
            if (signature_find(&signature, str_of(*name)))
                return arena_printf(call->arena, "Use the argument \"%s\"", *name);
        return "Leave it out";
    }
    return NULL;
}

/* Takes off what is no part of a word: a sentence's punctuation, an operator's sign, and "%", which the db indexer
 * would take for a wildcard. Gives nothing for a word without a letter or digit, which the default indexer cannot find.
 */
static struct str trim_word(struct str word)
{
    while (word.len > 0 && strchr("+-%(\"'` ", word.data[0]))
        word = str_skip(word, 1);
    while (word.len > 0 && strchr(",.;:?!%)\"'` ", word.data[word.len - 1]) && !str_ends(word, "()"))
        word.len--;
    for (size_t i = 0; i < word.len; i++)
        if (!ispunct((unsigned char)word.data[i]) && word.data[i] != ' ')
            return word;
    return STR("");
}

/* Takes the next word, or phrase in double quotes, off `rest`. */
static struct str take_term(struct str *rest, bool *is_phrase)
{
    *is_phrase = str_take_prefix(rest, "\"");
    if (*is_phrase)
        return str_cut(rest, '"');
    /* In label:"good first issue", the quotes belong to the word. */
    bool in_quotes = false;
    size_t len = 0;
    for (; len < rest->len && (in_quotes || rest->data[len] != ' '); len++)
        in_quotes ^= rest->data[len] == '"' && (in_quotes || rest->data[len - 1] == ':');
    struct str word = str_head(*rest, len);
    *rest = str_skip(*rest, len + 1);
    return word;
}

static bool split_words(struct call *call, struct word_search *search)
{
    struct buf *problems = arena_buf(call->arena);
    for (struct str rest = arg_str(call, "q"); rest.len > 0;) {
        bool is_phrase;
        struct str given = take_term(&rest, &is_phrase), word = trim_word(given);
        const char *advice = is_phrase ? NULL : advice_for(call, given);
        if (advice)
            buf_printf(problems, " %s for %s.", advice, quoted(call->arena, given));
        else if (word.len > 0 && (is_phrase || !str_is(word, "AND")) && search->count++ < MAX_SEARCH_WORDS)
            search->words[search->count - 1].text = arena_str(call->arena, word);
    }
    if (problems->len > 0)
        call_fail(call,
                  "The argument \"q\" takes words that must all occur, and no filters or operators.%s "
                  "To search for such text, put it in double quotes.",
                  buf_cstr(problems));
    else if (search->count == 0 || search->count > MAX_SEARCH_WORDS)
        call_fail(call, "The argument \"q\" must have 1 to %d words or quoted phrases, each with a letter or digit.",
                  MAX_SEARCH_WORDS);
    return !call->outcome.error;
}

static void add_required_phrase(struct buf *query, struct str word)
{
    buf_join(query, " ", STR("+\""));
    for (size_t i = 0; i < word.len; i++) {
        if (word.data[i] == '"' || word.data[i] == '\\')
            buf_add_char(query, '\\');
        buf_add_char(query, word.data[i]);
    }
    buf_add_char(query, '"');
}

/* In the query language, the other words come too, before this one: an indexer that heeds them finds fewer rows. */
static const char *query_for(struct call *call, const struct word_search *search, size_t index, bool has_language)
{
    if (!has_language)
        return search->words[index].text.data;
    struct buf *query = arena_buf(call->arena);
    for (size_t i = 1; i <= search->count; i++)
        add_required_phrase(query, search->words[(index + i) % search->count].text);
    return buf_cstr(query);
}

static struct issue_key key_of(const struct json *issue)
{
    return (struct issue_key){json_get_int(issue, "number"), json_get_str(issue, "repository")};
}

static int compare_keys(const void *left, const void *right)
{
    const struct issue_key *a = left, *b = right;
    return a->number != b->number ? COMPARE(a->number, b->number) : strcmp(a->repository.data, b->repository.data);
}

static struct next sort_results(struct call *call)
{
    struct word_search *search = STATE_OF(call, struct word_search);
    for (struct word *word = search->words; word < search->words + search->count; word++) {
        struct issue_key *end = word->keys = ARENA_ARRAY(call->arena, struct issue_key, word->found.json->count + 1);
        json_each (issue, word->found.json)
            *end++ = key_of(issue);
        qsort(word->keys, word->found.json->count, sizeof *word->keys, compare_keys);
        if (word->found.total >= 0 &&
            (search->rarest->found.total < 0 || word->found.total < search->rarest->found.total))
            search->rarest = word;
    }
    return done();
}

static struct next look_up_words(struct call *call)
{
    struct word_search *search = STATE_OF(call, struct word_search);
    bool has_language =
        forge_has_quirk(call->forge, QUIRK_SEARCH_HAS_OPERATORS) && (!search->probe || search->probe->row_count > 0);
    search->rarest = search->words;
    for (size_t i = 0; i < search->count; i++)
        search->words[i].query = query_for(call, search, i, has_language);
    if (search->count == 1)
        return done();
    for (struct word *word = search->words; word < search->words + search->count; word++) {
        struct listing listing = {rest_request(call), .max_pages = MAX_WORD_PAGES, .may_stop = true};
        listing.request.vars = VARS({"q", word->query});
        listing.request.fields = view_fields_with(tool_view(call->tool), FIELD_ID);
        call_list(call, &listing, &word->found);
    }
    return then(sort_results);
}

/* An indexer with the query language finds every issue for "without this nonsense", and one without it finds none. */
static struct next probe_indexer(struct call *call)
{
    struct word_search *search = STATE_OF(call, struct word_search);
    if (forge_has_quirk(call->forge, QUIRK_DB_SEARCH_IS_LITERAL)) {
        struct request request = rest_request(call);
        request.vars = VARS({"q", "-\"zqxjkvzqxjkv\""});
        request.page = request.page_size = 1;
        search->probe = ARENA_MAKE(call->arena, struct decoded, arena_buf(call->arena), .unfiltered = true);
        call_fetch_text(call, &request, ARENA_NEW(call->arena, struct response), search->probe);
    }
    return then(look_up_words);
}

static struct next begin(struct call *call)
{
    if (split_words(call, STATE_OF(call, struct word_search)))
        call_learn_flavour(call);
    return then(probe_indexer);
}

void call_search_words(struct call *call, struct word_search *search)
{
    call_spawn(call, begin, search, NULL);
}

field_set word_search_fields(const struct call *call, const struct word_search *search)
{
    field_set fields = search->count > 1 ? view_fields_with(tool_view(call->tool), FIELD_ID) : 0;
    for (size_t i = 0; i < search->count; i++)
        if (search->words[i].found.stopped)
            fields |= fields_named(call->tool->endpoint, WORDS("title", "body", "comments"));
    return fields;
}

bool word_search_finds(struct word_search *search, const struct json *issue)
{
    struct issue_key key = key_of(issue);
    const struct word *unsure = NULL;
    for (const struct word *word = search->words; word < search->words + search->count; word++) {
        if (word == search->rarest || bsearch(&key, word->keys, word->found.json->count, sizeof key, compare_keys))
            continue;
        if (!word->found.stopped)
            return false;
        if (strcasestr(json_get_str(issue, "title").data, word->text.data) ||
            strcasestr(json_get_str(issue, "body").data, word->text.data))
            continue;
        if (!json_get(issue, "comments"))
            return false;
        unsure = word;
    }
    search->unsure = unsure ? unsure : search->unsure;
    return !unsure;
}
