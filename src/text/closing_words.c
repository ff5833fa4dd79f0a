#include "text/closing_words.h"

enum { MAX_CLOSED = 100 };

static bool is_keyword(struct str word)
{
    static const char *const keywords[] = {"close", "closes",  "closed",   "fix",      "fixes",
                                           "fixed", "resolve", "resolves", "resolved", NULL};
    str_take_suffix(&word, ":");
    return words_find_nocase(keywords, word) >= 0;
}

static void add_reference(struct arena *arena, struct json *list, struct str word)
{
    struct str rest = word, repository = str_cut(&rest, '#'), digits = str_while(rest, "0123456789");
    struct str following = str_head(str_skip(rest, digits.len), 1);
    int64_t number;
    if (!str_to_int(digits, &number) || (following.len > 0 && str_is_word(following, "_")) ||
        (repository.len > 0 && (!str_contains(repository, "/") || !str_is_word(repository, "/-_."))))
        return;
    struct str name = repository.len > 0 ? str_head(word, repository.len + 1 + digits.len) : digits;
    json_each (known, list)
        if (str_equal(known->text, name))
            return;
    json_append(list, repository.len > 0 ? json_new_str(arena, name) : json_new_int(arena, number));
}

void add_closed_issues(struct arena *arena, struct json *list, struct str markdown)
{
    static const char separators[] = " \t\r\n([*`";
    bool follows_keyword = false;
    size_t open_ticks = 0;
    while (markdown.len > 0 && list->count < MAX_CLOSED) {
        size_t ticks = str_while(markdown, "`").len;
        struct str word = str_until(markdown, separators);
        if (ticks > 0)
            open_ticks = open_ticks == 0 ? ticks : open_ticks == ticks ? 0 : open_ticks;
        else if (str_starts(markdown, "\n\n") && open_ticks < 3)
            open_ticks = 0; /* Only a fence spans paragraphs. */
        if (follows_keyword && word.len > 0)
            add_reference(arena, list, word);
        if (!str_starts(markdown, " "))
            follows_keyword = open_ticks == 0 && is_keyword(word);
        markdown = str_skip(markdown, MAX(MAX(ticks, word.len), 1));
    }
}
