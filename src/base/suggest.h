/* Finds what a misspelt name was meant to be. Set `given`, offer each valid name, then read `nearest`. */
#pragma once

#include "base/arena.h"

struct suggestion {
    struct str given;
    struct str nearest[3]; /* borrowed, best first; only names that are plausibly meant */
    size_t distance[3];
    size_t count;
};

void suggest_offer(struct suggestion *suggestion, struct str name);
void suggest_offer_words(struct suggestion *suggestion, const char *const *words);
/* ` Did you mean "a" or "b"?`, or "" when nothing is near. */
const char *suggest_sentence(struct arena *arena, const struct suggestion *suggestion);

/* Text from outside, shortened and quoted for a message. */
const char *quoted(struct arena *arena, struct str text);
/* "a, b, c" */
const char *words_joined(struct arena *arena, const char *const *words);
