#include "text/log_signature.h"

#include <ctype.h>

#include "text/log_quote.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)

/* One step of FNV-1a. */
static uint64_t with_byte(uint64_t hash, char byte)
{
    return (hash ^ (unsigned char)byte) * UINT64_C(0x100000001b3);
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Every character beyond ASCII counts as a letter. */
static bool is_in_word(char byte)
{
    return (unsigned char)((byte | 0x20) - 'a') < 26 || is_digit(byte) || (unsigned char)byte >= 0x80;
}

/* Removes the next run of letters and digits from `text`, and returns it. It is empty at the end. */
static inline struct str take_alphanumeric(struct str *text)
{
    const char *start = text->data, *end = start + text->len;
    while (start < end && !is_in_word(*start))
        start++;
    const char *after = start;
    while (after < end && is_in_word(*after))
        after++;
    *text = (struct str){after, (size_t)(end - after)};
    return (struct str){start, (size_t)(after - start)};
}

static bool is_hash(struct str word)
{
    enum { SHORTEST_HASH = 7 };
    size_t hex = 0;
    while (word.len >= SHORTEST_HASH && hex < word.len && isxdigit((unsigned char)word.data[hex]))
        hex++;
    return hex == word.len;
}

static bool is_among(struct str word, struct str words)
{
    while (words.len > 0)
        if (str_equal_nocase(take_alphanumeric(&words), word))
            return true;
    return false;
}

uint64_t log_signature(struct str line, struct str ignored)
{
    uint64_t hash = FNV_BASIS;
    line = str_head(line, LOG_QUOTE_WIDTH);
    for (struct str word; (word = take_alphanumeric(&line)).len > 0;) {
        if (is_digit(word.data[0]) || is_hash(word) || is_among(word, ignored))
            continue;
        for (size_t i = 0; i < word.len; i++)
            if (!is_digit(word.data[i]))
                hash = with_byte(hash, word.data[i]);
    }
    return hash;
}

int64_t log_copies_add(struct log_copies *copies, uint64_t signature)
{
    size_t slot = (signature >> 32) % COUNT_OF(copies->slots);
    if (copies->slots[slot].signature != signature) {
        copies->slots[slot].signature = signature;
        copies->slots[slot].count = 0;
    }
    return copies->slots[slot].count++;
}
