/* Borrowed runs of bytes. They may hold NULs, and end in one only where a function says so. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct str {
    const char *data;
    size_t len;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})
/* The two printf arguments of "%.*s". */
#define STR_ARG(text) (int)(text).len, (text).data ? (text).data : ""
/* A NULL-terminated list of C strings. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* NULL gives the empty string. */
static inline struct str str_of(const char *text)
{
    return text ? (struct str){text, strlen(text)} : STR("");
}

static inline bool str_equal(struct str a, struct str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool str_is(struct str text, const char *expected)
{
    return str_equal(text, str_of(expected));
}

/* Letter case is ASCII's throughout. */
bool str_equal_nocase(struct str a, struct str b);
bool str_is_nocase(struct str text, const char *expected);
bool str_starts(struct str text, const char *prefix);
bool str_starts_nocase(struct str text, const char *prefix);
bool str_ends(struct str text, const char *suffix);
bool str_contains(struct str text, const char *needle);
/* Whether every byte is an ASCII letter, a digit, or in `extra`. */
bool str_is_word(struct str text, const char *extra);
bool str_has_control(struct str text);

/* Both clamp to the text's length. */
struct str str_head(struct str text, size_t len);
struct str str_skip(struct str text, size_t len);
struct str str_trim(struct str text);
struct str str_without_bom(struct str text);

/* The longest start of the text in which every byte, or no byte, is one of `bytes`. */
struct str str_while(struct str text, const char *bytes);
struct str str_until(struct str text, const char *bytes);

/* Each removes what it matched, and says whether it did. */
bool str_take_prefix(struct str *text, const char *prefix);
bool str_take_suffix(struct str *text, const char *suffix);
/* Returns what precedes the first separator, or everything, and leaves in `rest` what follows. */
struct str str_cut(struct str *rest, char separator);

/* Accepts only an optional minus and decimal digits that fit. */
bool str_to_int(struct str text, int64_t *value);

/* `words` is a NULL-terminated list, or NULL. */
bool words_contain(const char *const *words, const char *word);
size_t words_count(const char *const *words);
/* The word's index, or -1. */
int words_find(const char *const *words, struct str word);
int words_find_nocase(const char *const *words, struct str word);
/* Whether one of the lines is `line`, in any letter case. */
bool lines_contain(struct str lines, struct str line);
