#include "text/secret_formats.h"

#include <ctype.h>

#include "base/memory.h"

enum { KEY_LINE_LENGTH = 48, KEY_HEADERS_REACH = 300 };

/* After the prefix come letters, digits and `extra` characters: `length` of them, or with `or_more` at least that. */
static const struct format {
    const char *kind, *prefix, *extra;
    size_t length;
    bool or_more;
} formats[] = {
    {"a GitHub token", "ghp_", "", 36},
    {"a GitHub token", "gho_", "", 36},
    {"a GitHub token", "ghu_", "", 36},
    {"a GitHub token", "ghs_", "", 36},
    {"a GitHub token", "ghr_", "", 36, true},
    {"a GitHub token", "github_pat_", "_", 82},
    {"a GitLab token", "glpat-", "_-", 20, true},
    {"an AWS access key", "AKIA", "", 16},
    {"an AWS access key", "ASIA", "", 16},
    {"a Google API key", "AIza", "_-", 35},
    {"an age key", "AGE-SECRET-KEY-1", "", 58},
    {"a Slack token", "xoxb-", "-", 40, true},
    {"a Slack token", "xoxp-", "-", 40, true},
    {"a Stripe key", "sk_live_", "", 24, true},
    {"an Anthropic key", "sk-ant-", "_-", 80, true},
    {"an OpenAI key", "sk-proj-", "_-", 80, true},
    {"an npm token", "npm_", "", 36},
    {"a PyPI token", "pypi-AgEIcHlwaS5vcmc", "_-", 50, true},
};

static size_t word_length(struct str text, const char *extra)
{
    size_t len = 0;
    while (len < text.len && text.data[len] &&
           (isalnum((unsigned char)text.data[len]) || strchr(extra, text.data[len])))
        len++;
    return len;
}

static bool is_placeholder(struct str token)
{
    return str_contains(token, "EXAMPLE") || str_contains(token, "xxxxxxxx") || str_contains(token, "XXXXXXXX");
}

/* Programs that read keys hold the first line too, so only one that is followed by a key's text counts. */
static struct str private_key_at(struct str text)
{
    struct str rest = str_head(text, KEY_HEADERS_REACH + KEY_LINE_LENGTH);
    if (!str_take_prefix(&rest, "BEGIN ") || !str_contains(str_cut(&rest, '-'), "PRIVATE KEY"))
        return STR("");
    for (size_t len; rest.len > 0 && !str_starts(rest, "END "); rest = str_skip(rest, len + 1))
        if ((len = word_length(rest, "+/")) >= KEY_LINE_LENGTH)
            return str_head(text, (size_t)(rest.data - text.data) + len);
    return STR("");
}

struct secret_match secret_format_find(struct str text)
{
    static const bool may_start[256] = {
        ['g'] = true, ['A'] = true, ['x'] = true, ['s'] = true, ['n'] = true, ['p'] = true, ['B'] = true};
    for (size_t at = 0; at + 4 < text.len; at++) {
        /* The letter before may be that of a "\n" in a quoted string. */
        if (!may_start[(unsigned char)text.data[at]] ||
            (at > 0 && isalnum((unsigned char)text.data[at - 1]) && !(at > 1 && text.data[at - 2] == '\\')))
            continue;
        struct str here = str_head(str_skip(text, at), SECRET_FORMAT_REACH);
        struct str key = here.data[0] == 'B' ? private_key_at(here) : STR("");
        if (key.len > 0)
            return (struct secret_match){"a private key", key};
        for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
            struct str tail = here;
            if (memcmp(here.data, format->prefix, 4) != 0 || !str_take_prefix(&tail, format->prefix))
                continue;
            size_t len = word_length(tail, format->extra);
            struct str token = str_head(here, strlen(format->prefix) + len);
            if ((len == format->length || (format->or_more && len > format->length)) && !is_placeholder(token))
                return (struct secret_match){format->kind, token};
        }
    }
    return (struct secret_match){0};
}
