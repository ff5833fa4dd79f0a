#include "text/hidden.h"

#include <inttypes.h>

#include "base/utf8.h"

enum { MAX_ESCAPES_OF_RUN = 16, DIRECTION_REACH = 400 };

#define BLACK_FLAG "\xF0\x9F\x8F\xB4"

static uint32_t take_character(struct str *text)
{
    size_t len = MAX(utf8_char_len(*text), 1);
    uint32_t code = (unsigned char)text->data[0] & (len == 1 ? 0xFFU : 0x7FU >> len);
    for (size_t i = 1; i < len; i++)
        code = code << 6 | ((unsigned char)text->data[i] & 0x3FU);
    *text = str_skip(*text, len);
    return code;
}

static bool within(uint32_t code, uint32_t first, uint32_t last)
{
    return code >= first && code <= last;
}

/* How much each invisible character adds to its run, which counts as hidden from RUN_WEIGHT on. */
enum { JOINER_WEIGHT = 2, SPACE_WEIGHT = 3, RUN_WEIGHT = 6 };

static bool is_direction_control(uint32_t code)
{
    return within(code, 0x202A, 0x202C) || within(code, 0x2066, 0x2069);
}

static size_t weight_of(uint32_t code)
{
    if (within(code, 0xE0000, 0xE007F) || code == 0x202D || code == 0x202E)
        return RUN_WEIGHT;
    if (code == 0x200B || code == 0xFEFF || within(code, 0x2060, 0x2064))
        return SPACE_WEIGHT;
    /* Emoji and many scripts use one or two of these together. */
    bool joins = within(code, 0x200C, 0x200F) || within(code, 0xFE00, 0xFE0F) || within(code, 0xE0100, 0xE01EF);
    return joins || is_direction_control(code) ? JOINER_WEIGHT : 0;
}

/* Whether a letter of Hebrew, Arabic or a script like them stands near the place. */
static bool is_right_to_left(struct str text, size_t at)
{
    size_t from = at - MIN(at, DIRECTION_REACH);
    for (struct str rest = str_head(str_skip(text, from), 2 * DIRECTION_REACH); rest.len > 0;) {
        uint32_t code = take_character(&rest);
        if (within(code, 0x0590, 0x08FF) || within(code, 0xFB1D, 0xFDFF) || within(code, 0xFE70, 0xFEFC))
            return true;
    }
    return false;
}

/* The flags of England, Scotland and Wales are the only emoji that are spelt with tags. */
static bool is_flag(struct str before, struct str run)
{
    char name[7] = "";
    for (size_t i = 0; run.len == 4 * (sizeof name - 1 - i) && run.len > 0; i++)
        name[i] = (char)(take_character(&run) - 0xE0000);
    return str_ends(before, BLACK_FLAG) && words_contain(WORDS("gbeng\x7F", "gbsct\x7F", "gbwls\x7F"), name);
}

static size_t skip_ascii(struct str text, size_t at)
{
    for (uint64_t word; at + sizeof word <= text.len; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    return at;
}

/* The next hidden run from `at` on; empty, at the end of the text, when there is none. */
static struct str next_run(struct str text, size_t at)
{
    while ((at = skip_ascii(text, at)) < text.len) {
        unsigned char lead = (unsigned char)text.data[at];
        size_t weight = 0, end = at;
        bool sets_direction = false;
        for (struct str rest = str_skip(text, at); rest.len > 0 && (lead == 0xE2 || lead == 0xEF || lead == 0xF3);) {
            uint32_t code = take_character(&rest);
            if (weight_of(code) == 0)
                break;
            weight += weight_of(code);
            sets_direction |= is_direction_control(code);
            end = text.len - rest.len;
        }
        struct str run = {text.data + at, end - at};
        if (weight >= RUN_WEIGHT ? !is_flag(str_head(text, at), run) : sets_direction && !is_right_to_left(text, at))
            return run;
        at = MAX(end, at + 1);
    }
    return str_skip(text, text.len);
}

bool hidden_text_in(struct str text)
{
    return next_run(text, 0).len > 0;
}

void hidden_text_escape(struct buf *out, struct str text)
{
    for (size_t at = 0; at < text.len;) {
        struct str run = next_run(text, at);
        size_t start = (size_t)(run.data - text.data), count = 0;
        buf_add(out, (struct str){text.data + at, start - at});
        for (at = start + run.len; run.len > 0;) {
            uint32_t code = take_character(&run);
            if (count++ < MAX_ESCAPES_OF_RUN)
                buf_printf(out, "\\u{%" PRIX32 "}", code);
        }
        if (count > MAX_ESCAPES_OF_RUN)
            buf_printf(out, "[and %zu more hidden characters]", count - MAX_ESCAPES_OF_RUN);
    }
}
