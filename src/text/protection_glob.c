#include "text/protection_glob.h"

#include "text/pattern.h"

struct protection_glob {
    struct pattern *pattern;
    struct protection_glob *next;
};

static void add_literal(struct buf *regex, struct str character)
{
    buf_add_cstr(regex, str_is_word(character, "") || (unsigned char)character.data[0] > 0x7f ? "" : "\\");
    buf_add(regex, character);
}

static struct str regex_of(struct arena *arena, struct str glob, const char *any_character)
{
    struct buf *regex = arena_buf(arena);
    int depth = 0;
    bool in_class = false;
    buf_add_cstr(regex, "^(?:");
    while (glob.len > 0) {
        if (in_class && (glob.data[0] == ']' || glob.data[0] == '-')) {
            in_class = glob.data[0] != ']';
            buf_add_char(regex, glob.data[0]);
        } else if (in_class || !strchr("*?[{},", glob.data[0]) || (depth == 0 && strchr("},", glob.data[0]))) {
            if (glob.len > 1)
                str_take_prefix(&glob, "\\");
            add_literal(regex, str_head(glob, 1));
        } else if (glob.data[0] == '*' || glob.data[0] == '?') {
            bool spans_all = str_starts(glob, "**");
            buf_printf(regex, "%s%s", spans_all ? "." : any_character, glob.data[0] == '*' ? "*" : "");
            glob = str_skip(glob, spans_all);
        } else if (glob.data[0] == '[') {
            in_class = true;
            buf_add_cstr(regex, str_starts(glob, "[!") ? "[^" : "[");
            glob = str_skip(glob, str_starts(glob, "[!"));
        } else {
            depth += (glob.data[0] == '{') - (glob.data[0] == '}');
            buf_add_cstr(regex, glob.data[0] == '{' ? "(?:" : glob.data[0] == '}' ? ")" : "|");
        }
        glob = str_skip(glob, 1);
    }
    buf_add_cstr(regex, ")$");
    return buf_str(regex);
}

/* NULL for a pattern that cannot be read. */
static struct pattern *compile(struct arena *arena, struct str glob, const char *any_character, unsigned flags)
{
    const char *error;
    return pattern_new(arena, regex_of(arena, glob, any_character), PATTERN_REGEX | flags, &error);
}

struct protection_glob *protection_glob_of_files(struct arena *arena, struct str patterns)
{
    struct protection_glob *globs = NULL;
    while (patterns.len > 0) {
        struct str glob = str_trim(str_cut(&patterns, ';'));
        struct pattern *pattern = compile(arena, glob, "[^./]", PATTERN_IGNORE_CASE);
        if (pattern && glob.len > 0)
            globs = ARENA_MAKE(arena, struct protection_glob, pattern, globs);
    }
    return globs;
}

struct protection_glob *protection_glob_of_check(struct arena *arena, const char *glob)
{
    struct pattern *pattern = strpbrk(glob, "*?[{\\") ? compile(arena, str_of(glob), ".", 0) : NULL;
    return pattern ? ARENA_MAKE(arena, struct protection_glob, pattern) : NULL;
}

bool protection_glob_matches(const struct protection_glob *glob, struct str text)
{
    while (glob && !pattern_matches(glob->pattern, text))
        glob = glob->next;
    return glob != NULL;
}
