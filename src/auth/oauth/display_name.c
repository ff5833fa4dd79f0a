#include "auth/oauth/display_name.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/utf8.h"

#define JOINERS "\\x{200C}\\x{200D}"
/* Letters, marks and symbols that draw nothing: Hangul fillers, the blank Braille pattern, and the like. */
#define BLANKS "\\x{034F}\\x{115F}\\x{1160}\\x{17B4}\\x{17B5}\\x{2800}\\x{3164}\\x{FFA0}\\x{FFFC}\\x{1D159}"
#define SPACES "\\p{Z}\\p{Cc}"

/* They apply in this order, and none makes the text longer. */
static const struct {
    const char *pattern, *replacement;
} rules[] = {
    {"(?![" JOINERS "])[\\p{Cf}" BLANKS "]", ""},
    /* Marks and joiners need a character to belong to. */
    {"(?<![^" SPACES "])[\\p{M}" JOINERS "]+", ""},
    /* Emoji and several scripts need joiners, but never next to ASCII. */
    {"(?<=[[:ascii:]])[" JOINERS "]+|(?<![" JOINERS "])[" JOINERS "]++(?![^[:ascii:]])", ""},
    /* No script stacks more marks than this. A higher pile draws over the lines around it. */
    {"([\\p{Mn}\\p{Me}" JOINERS "]{4})[\\p{Mn}\\p{Me}" JOINERS "]+", "$1"},
    {"[" SPACES "]+", " "},
};

static struct str apply_rule(struct arena *arena, size_t index, struct str text)
{
    static pcre2_code *compiled[COUNT_OF(rules)];
    int error;
    PCRE2_SIZE offset, len = text.len + 1;
    if (!compiled[index])
        compiled[index] = must(
            pcre2_compile((PCRE2_SPTR)rules[index].pattern, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL));
    char *out = arena_alloc(arena, len);
    int count =
        pcre2_substitute(compiled[index], (PCRE2_SPTR)text.data, text.len, 0, PCRE2_SUBSTITUTE_GLOBAL, NULL, NULL,
                         (PCRE2_SPTR)rules[index].replacement, PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)out, &len);
    return count < 0 ? STR("") : (struct str){out, len};
}

struct str name_clean(struct arena *arena, struct str text)
{
    for (size_t i = 0; i < COUNT_OF(rules) && text.len > 0; i++)
        text = apply_rule(arena, i, text);
    return arena_str(arena, str_trim(text));
}

static struct str first_characters(struct str name, size_t count)
{
    size_t len = 0;
    while (count-- > 0)
        len += utf8_char_len(str_skip(name, len));
    return str_head(name, len);
}

bool name_is_too_long(struct str name)
{
    return first_characters(name, NAME_MAX_CHARACTERS).len < name.len;
}

const char *name_for_display(struct arena *arena, struct str text, const char *fallback)
{
    struct str name = name_clean(arena, text);
    if (name_is_too_long(name))
        return arena_printf(arena, "%.*s…", STR_ARG(first_characters(name, NAME_MAX_CHARACTERS - 1)));
    return name.len > 0 ? name.data : fallback;
}
