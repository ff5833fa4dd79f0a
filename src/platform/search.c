#include "platform/search.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 16 };

typedef char block __attribute__((vector_size(BLOCK)));

/* Each byte of the result is all ones where the text has that byte, and otherwise zero. */
static inline block compare(const char *text, int byte)
{
    block bytes;
    memcpy(&bytes, text, BLOCK);
    return (block)(bytes == (char)byte);
}

/* One bit for each byte of a comparison, the first byte's lowest. */
static inline unsigned bits_of(block matches)
{
#ifdef __SSE2__
    return (unsigned)__builtin_ia32_pmovmskb128(matches);
#else
    const uint64_t one_bit_each = 0x8040201008040201U, sum_of_bytes = 0x0101010101010101U;
    uint64_t halves[2];
    memcpy(halves, &matches, BLOCK);
    return (unsigned)((halves[0] & one_bit_each) * sum_of_bytes >> 56 |
                      (halves[1] & one_bit_each) * sum_of_bytes >> 56 << 8);
#endif
}

void *search_byte(const void *text, int byte, size_t len)
{
    const char *at = text;
    for (; len >= 4 * (size_t)BLOCK; at += 4 * (size_t)BLOCK, len -= 4 * (size_t)BLOCK) {
        uint64_t bits = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            bits |= (uint64_t)bits_of(compare(at + i * BLOCK, byte)) << (i * BLOCK);
        if (bits)
            return (void *)(at + __builtin_ctzll(bits));
    }
    for (; len >= BLOCK; at += BLOCK, len -= BLOCK) {
        unsigned bits = bits_of(compare(at, byte));
        if (bits)
            return (void *)(at + __builtin_ctz(bits));
    }
    for (; len > 0; at++, len--)
        if (*at == (char)byte)
            return (void *)at;
    return NULL;
}

void *search_last_byte(const void *text, int byte, size_t len)
{
    const char *start = text;
    for (; len >= BLOCK; len -= BLOCK) {
        unsigned bits = bits_of(compare(start + len - BLOCK, byte));
        if (bits)
            return (void *)(start + len - BLOCK + (31 - __builtin_clz(bits)));
    }
    while (len-- > 0)
        if (start[len] == (char)byte)
            return (void *)(start + len);
    return NULL;
}

/* Knuth, Morris and Pratt's search. borders[i] is the length of the longest proper prefix of wanted[0..i] that is also
 * its suffix. */
static const char *search_repetitive(const char *text, size_t len, const char *wanted, size_t wanted_len)
{
    size_t *borders = calloc(wanted_len, sizeof *borders);
    if (!borders)
        abort();
    for (size_t i = 1, matched = 0; i < wanted_len; i++) {
        while (matched > 0 && wanted[i] != wanted[matched])
            matched = borders[matched - 1];
        borders[i] = matched += wanted[i] == wanted[matched];
    }
    size_t at = 0, matched = 0;
    for (; at < len && matched < wanted_len; at++) {
        while (matched > 0 && text[at] != wanted[matched])
            matched = borders[matched - 1];
        matched += text[at] == wanted[matched];
    }
    free(borders);
    return matched == wanted_len ? text + at - wanted_len : NULL;
}

/* Only the places where both the first and the last byte fit are compared. When those comparisons come to cost more
 * than the text that was passed, the search goes on in a way that is slower but never quadratic. */
void *search_bytes(const void *text, size_t len, const void *wanted, size_t wanted_len)
{
    if (wanted_len == 0 || wanted_len > len)
        return wanted_len == 0 ? (void *)text : NULL;
    const char *start = text, *word = wanted;
    size_t last = wanted_len - 1, places = len - last, at = 0, compared = 0;
    for (; places - at >= BLOCK; at += BLOCK) {
        unsigned bits = bits_of(compare(start + at, word[0]) & compare(start + at + last, word[last]));
        for (; bits; bits &= bits - 1, compared += wanted_len) {
            if (memcmp(start + at + __builtin_ctz(bits), word, last) == 0)
                return (void *)(start + at + __builtin_ctz(bits));
            if (compared > 4 * (at + BLOCK * wanted_len))
                return (void *)search_repetitive(start + at, len - at, word, wanted_len);
        }
    }
    for (; at < places; at++)
        if (start[at] == word[0] && memcmp(start + at, word, wanted_len) == 0)
            return (void *)(start + at);
    return NULL;
}

char *search_nocase(const char *text, const char *wanted)
{
    /* A letter's two cases differ in this bit alone, which rules out most places without a call. */
    const char case_bit = 'a' - 'A';
    size_t len = strlen(wanted);
    for (; *text; text++)
        if (len == 0 || ((*text | case_bit) == (*wanted | case_bit) && strncasecmp(text, wanted, len) == 0))
            return (char *)text;
    return len == 0 ? (char *)text : NULL;
}
