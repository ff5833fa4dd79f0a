/* Finds the issues that have every word of the argument "q", in any order, in the title, body or comments.
 *
 * No forge does that by itself. Gitea looks for the words as one phrase. Forgejo's default indexer finds any of them,
 * with misspellings, and reads signs and prefixes as a query language; its db indexer looks for the whole text (11) or
 * for the last word (15, 16). All of them can find one word, so each is searched for, and the results are intersected.
 */
#pragma once

#include "engine/listing.h"

enum { MAX_SEARCH_WORDS = 16 };

struct word {
    struct str text;   /* ends in a NUL */
    const char *query; /* what is sent to find it */
    struct rows found;
    struct issue_key *keys; /* of `found`, sorted */
};

struct word_search {
    struct word words[MAX_SEARCH_WORDS];
    size_t count;
    const struct word *rarest; /* the list to show is that of its query, filtered */
    const struct word *unsure; /* too common to look up, and missing from an issue whose comments may have it */
    struct decoded *probe;     /* or NULL */
};

/* An operation, after the call's other filters are final. It fails if "q" is a query in a forge's own language. */
void call_search_words(struct call *call, struct word_search *search);
/* The fields that the filter reads, or 0 when none is needed. */
field_set word_search_fields(const struct call *call, const struct word_search *search);
bool word_search_finds(struct word_search *search, const struct json *issue);
