/* Finds lines by a literal or a PCRE2 regular expression, at a bounded cost. Any bytes may be searched. */
#pragma once

#include "base/arena.h"

/* A regular expression gives a line up after this many steps from one starting place, or after PATTERN_LINE_STEPS and
 * PATTERN_STEPS_PER_BYTE for each of its bytes in all. It gives everything up after PATTERN_MAX_SECONDS. */
#define PATTERN_PLACE_STEPS 200000
#define PATTERN_LINE_STEPS 1000000
#define PATTERN_STEPS_PER_BYTE 12
#define PATTERN_MAX_SECONDS 10

enum pattern_flag { PATTERN_REGEX = 1, PATTERN_IGNORE_CASE = 2 };
enum pattern_result { PATTERN_ABSENT, PATTERN_FOUND, PATTERN_TOO_COSTLY, PATTERN_PAUSED };

struct pattern_match {
    struct str line; /* without its line feed */
    size_t column;   /* bytes of the line before the match */
};

/* Lives as long as the arena. NULL with `error` set to a phrase such as "missing closing parenthesis at offset 4". */
struct pattern *pattern_new(struct arena *arena, struct str query, unsigned flags, const char **error);
/* Finds the first line that matches, among any number of whole lines; the last may lack its line feed. An empty text
 * has no lines. Every few milliseconds it pauses, so that the loop can serve others: call it again with the text from
 * the match's line on. */
enum pattern_result pattern_find(struct pattern *pattern, struct str lines, struct pattern_match *match);
bool pattern_is_out_of_time(const struct pattern *pattern);
/* For our own patterns on one short line: it keeps no eye on the clock. */
bool pattern_matches(struct pattern *pattern, struct str line);
/* For a query that found nothing: a sentence on how it was probably meant, or NULL. */
const char *pattern_advice(struct str query, unsigned flags);
