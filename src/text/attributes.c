#include "text/attributes.h"

#include "text/glob.h"
#include "text/lines.h"

enum { MAX_MACRO_DEPTH = 2 };

/* Takes the next pattern or attribute off a line. A pattern that holds a space is written in quotes. */
static struct str take_token(struct str *line)
{
    *line = str_trim(*line);
    if (str_take_prefix(line, "\""))
        return str_cut(line, '"');
    struct str word = str_until(*line, " \t\r\v\f");
    *line = str_skip(*line, word.len);
    return word;
}

static struct str macro_named(struct str name, struct str rules)
{
    struct str found = str_is(name, "binary") ? STR("-text") : STR("");
    while (rules.len > 0) {
        struct str line = str_cut(&rules, '\n'), word = take_token(&line);
        if (str_take_prefix(&word, "[attr]") && str_equal(word, name))
            found = line;
    }
    return found;
}

static void apply_words(struct attributes *attributes, struct str words, struct str macros, int depth)
{
    for (struct str value; (value = take_token(&words)).len > 0;) {
        enum attribute_state state = str_take_prefix(&value, "-")   ? ATTRIBUTE_UNSET
                                     : str_take_prefix(&value, "!") ? ATTRIBUTE_UNSPECIFIED
                                                                    : ATTRIBUTE_SET;
        struct str name = str_cut(&value, '=');
        if (value.len > 0 && !str_is(value, "input"))
            state = str_is(value, "auto") ? ATTRIBUTE_AUTO : ATTRIBUTE_UNSPECIFIED;
        if (str_is(name, "text"))
            attributes->text = state;
        else if (str_is(name, "crlf"))
            attributes->crlf = state;
        else if (str_is(name, "eol"))
            attributes->has_eol = str_is(value, "lf") || str_is(value, "crlf");
        else if (str_is(name, "filter"))
            attributes->in_lfs = str_is(value, "lfs");
        else if (state == ATTRIBUTE_SET && depth < MAX_MACRO_DEPTH)
            apply_words(attributes, macro_named(name, macros), macros, depth + 1);
    }
}

void attributes_apply(struct attributes *attributes, struct str rules, struct str root_rules, struct str path)
{
    struct str macros = str_contains(root_rules, "[attr]") ? root_rules : STR("");
    for (rules = str_without_bom(rules); rules.len > 0;) {
        struct str line = str_cut(&rules, '\n'), pattern = take_token(&line);
        if (pattern.len > 0 && !str_starts(pattern, "#") && !str_starts(pattern, "[attr]") &&
            glob_match_attribute(pattern, path))
            apply_words(attributes, line, macros, 0);
    }
}

/* Git's guess for "text=auto": no NUL, no carriage return on its own, and few control characters. */
static bool looks_like_text(struct str content)
{
    size_t controls = 0, line_ends = 0;
    str_take_suffix(&content, "\x1A");
    for (size_t i = 0; i < content.len; i++) {
        unsigned char byte = (unsigned char)content.data[i];
        if (byte >= ' ' && byte != 0x7F)
            continue;
        if (byte == '\0' || (byte == '\r' && (i + 1 == content.len || content.data[i + 1] != '\n')))
            return false;
        if (byte == '\r' || byte == '\n')
            line_ends++;
        else
            controls += !strchr("\b\t\x1B\f", byte);
    }
    return controls <= (content.len - controls - line_ends) / 128;
}

bool attributes_normalize(const struct attributes *attributes, struct buf *content, bool had_crlf)
{
    enum attribute_state text = attributes->text ? attributes->text : attributes->crlf;
    bool converts = text == ATTRIBUTE_AUTO ? !had_crlf && looks_like_text(buf_str(content))
                                           : text == ATTRIBUTE_SET || (!text && attributes->has_eol);
    if (!converts || attributes->in_lfs)
        return false;
    size_t len = content->len;
    struct str rest = buf_str(content);
    for (content->len = 0; rest.len > 0;) {
        struct str line = take_line(&rest);
        bool had_return = str_take_suffix(&line, "\r\n");
        memmove(content->data + content->len, line.data, line.len);
        content->len += line.len;
        if (had_return)
            content->data[content->len++] = '\n';
    }
    return content->len < len;
}
