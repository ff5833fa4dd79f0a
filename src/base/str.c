#include "base/str.h"

#include <ctype.h>

#include "base/memory.h"

bool str_equal_nocase(struct str a, struct str b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (tolower((unsigned char)a.data[i]) != tolower((unsigned char)b.data[i]))
            return false;
    return true;
}

bool str_is_nocase(struct str text, const char *expected)
{
    return str_equal_nocase(text, str_of(expected));
}

bool str_starts(struct str text, const char *prefix)
{
    return str_is(str_head(text, strlen(prefix)), prefix);
}

bool str_starts_nocase(struct str text, const char *prefix)
{
    return str_is_nocase(str_head(text, strlen(prefix)), prefix);
}

bool str_ends(struct str text, const char *suffix)
{
    size_t len = strlen(suffix);
    return text.len >= len && str_is(str_skip(text, text.len - len), suffix);
}

bool str_contains(struct str text, const char *needle)
{
    /* memchr is many times quicker than memmem over a long text that lacks the first byte, as most lack "\r". */
    const char *first = text.len > 0 && *needle ? memchr(text.data, *needle, text.len) : text.data;
    return text.len > 0 && first && memmem(first, text.len - (size_t)(first - text.data), needle, strlen(needle));
}

bool str_is_word(struct str text, const char *extra)
{
    for (size_t i = 0; i < text.len; i++)
        if (!isalnum((unsigned char)text.data[i]) && (text.data[i] == '\0' || !strchr(extra, text.data[i])))
            return false;
    return true;
}

bool str_has_control(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (iscntrl((unsigned char)text.data[i]))
            return true;
    return false;
}

struct str str_head(struct str text, size_t len)
{
    return (struct str){text.data, MIN(len, text.len)};
}

struct str str_skip(struct str text, size_t len)
{
    len = MIN(len, text.len);
    return len ? (struct str){text.data + len, text.len - len} : text;
}

struct str str_trim(struct str text)
{
    while (text.len > 0 && isspace((unsigned char)text.data[0]))
        text = str_skip(text, 1);
    while (text.len > 0 && isspace((unsigned char)text.data[text.len - 1]))
        text.len--;
    return text;
}

struct str str_without_bom(struct str text)
{
    str_take_prefix(&text, "\xEF\xBB\xBF");
    return text;
}

static struct str span(struct str text, const char *bytes, bool is_among)
{
    size_t len = 0;
    while (len < text.len && (text.data[len] && strchr(bytes, text.data[len])) == is_among)
        len++;
    return str_head(text, len);
}

struct str str_while(struct str text, const char *bytes)
{
    return span(text, bytes, true);
}

struct str str_until(struct str text, const char *bytes)
{
    return span(text, bytes, false);
}

bool str_take_prefix(struct str *text, const char *prefix)
{
    if (!str_starts(*text, prefix))
        return false;
    *text = str_skip(*text, strlen(prefix));
    return true;
}

bool str_take_suffix(struct str *text, const char *suffix)
{
    if (!str_ends(*text, suffix))
        return false;
    text->len -= strlen(suffix);
    return true;
}

struct str str_cut(struct str *rest, char separator)
{
    const char *at = rest->len ? memchr(rest->data, separator, rest->len) : NULL;
    struct str head = at ? str_head(*rest, (size_t)(at - rest->data)) : *rest;
    *rest = str_skip(*rest, head.len + 1);
    return head;
}

bool str_to_int(struct str text, int64_t *value)
{
    bool negative = str_take_prefix(&text, "-");
    int64_t sum = 0;
    for (size_t i = 0; i < text.len; i++)
        if (!isdigit((unsigned char)text.data[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, text.data[i] - '0', &sum))
            return false;
    if (text.len == 0)
        return false;
    *value = negative ? -sum : sum;
    return true;
}

bool words_contain(const char *const *words, const char *word)
{
    return words_find(words, str_of(word)) >= 0;
}

size_t words_count(const char *const *words)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

static int find_word(const char *const *words, struct str word, bool (*is)(struct str text, const char *expected))
{
    for (int i = 0; words && words[i]; i++)
        if (is(word, words[i]))
            return i;
    return -1;
}

int words_find(const char *const *words, struct str word)
{
    return find_word(words, word, str_is);
}

int words_find_nocase(const char *const *words, struct str word)
{
    return find_word(words, word, str_is_nocase);
}

bool lines_contain(struct str lines, struct str line)
{
    while (lines.len > 0)
        if (str_equal_nocase(str_cut(&lines, '\n'), line))
            return true;
    return false;
}
