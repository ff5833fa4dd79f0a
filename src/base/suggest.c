#include "base/suggest.h"

#include <ctype.h>

#include "base/json_write.h"
#include "base/utf8.h"

enum { MAX_COMPARED = 64, MAX_QUOTED = 200 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits between two names, where swapping neighbours is one edit and letter case is none. */
static size_t edit_distance(struct str a, struct str b)
{
    uint8_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.len][b.len];
}

void suggest_offer(struct suggestion *suggestion, struct str name)
{
    struct str a = str_head(suggestion->given, MAX_COMPARED), b = str_head(name, MAX_COMPARED);
    size_t distance = edit_distance(a, b);
    size_t shorter = MIN(a.len, b.len), longer = MAX(a.len, b.len);
    bool one_holds_the_other = shorter >= 3 && distance == longer - shorter;
    if (distance > (longer + 1) / 3 && !one_holds_the_other)
        return;
    size_t at = suggestion->count;
    if (at < COUNT_OF(suggestion->nearest))
        suggestion->count++;
    for (; at > 0 && suggestion->distance[at - 1] > distance; at--) {
        if (at < suggestion->count) {
            suggestion->nearest[at] = suggestion->nearest[at - 1];
            suggestion->distance[at] = suggestion->distance[at - 1];
        }
    }
    if (at < suggestion->count) {
        suggestion->nearest[at] = name;
        suggestion->distance[at] = distance;
    }
}

void suggest_offer_words(struct suggestion *suggestion, const char *const *words)
{
    for (; words && *words; words++)
        suggest_offer(suggestion, str_of(*words));
}

const char *suggest_sentence(struct arena *arena, const struct suggestion *suggestion)
{
    if (suggestion->count == 0)
        return "";
    struct buf *names = arena_buf(arena);
    for (size_t i = 0; i < suggestion->count && suggestion->distance[i] <= suggestion->distance[0] + 1; i++)
        buf_join(names, " or ", str_of(quoted(arena, suggestion->nearest[i])));
    return arena_printf(arena, " Did you mean %s?", buf_cstr(names));
}

const char *quoted(struct arena *arena, struct str text)
{
    struct buf *out = arena_buf(arena);
    json_add_str(out, utf8_head(text, MAX_QUOTED));
    if (text.len > MAX_QUOTED)
        buf_add_cstr(out, "...");
    return buf_cstr(out);
}

const char *words_joined(struct arena *arena, const char *const *words)
{
    struct buf *out = arena_buf(arena);
    for (; words && *words; words++)
        buf_join(out, ", ", str_of(*words));
    return buf_cstr(out);
}
