#include "text/glob.h"

#include "base/utf8.h"

/* The places in the path that the pattern so far can end at. Following all at once needs no backtracking. */
struct places {
    bool at[GLOB_MAX_PATH + 1];
    bool as_git; /* which knows no braces, and no class that matches its own spelling */
};

static bool class_holds(struct str class, char byte)
{
    bool negated = str_take_prefix(&class, "!") || str_take_prefix(&class, "^");
    while (class.len > 0) {
        size_t last = class.len > 2 && class.data[1] == '-' ? 2 : 0;
        if (byte >= class.data[0] && byte <= class.data[last])
            return !negated;
        class = str_skip(class, last + 1);
    }
    return negated;
}

/* Takes "(inside)" off the pattern, if it starts with those brackets. */
static bool take_bracketed(struct str *pattern, const char brackets[2], struct str *inside)
{
    const char *end = pattern->data[0] == brackets[0] ? memchr(pattern->data, brackets[1], pattern->len) : NULL;
    if (!end)
        return false;
    *inside = (struct str){pattern->data + 1, (size_t)(end - pattern->data) - 1};
    *pattern = str_skip(*pattern, inside->len + 2);
    return true;
}

static void pass_folders(struct places *places, struct str path)
{
    bool reached = false;
    for (size_t i = 0; i < path.len; i++) {
        reached |= places->at[i];
        places->at[i + 1] |= reached && path.data[i] == '/';
    }
}

static void pass_run(struct places *places, struct str path, bool spans_folders)
{
    for (size_t i = 0; i < path.len; i++)
        places->at[i + 1] |= places->at[i] && (spans_folders || path.data[i] != '/');
}

/* Consumes one literal byte, class or "?" of the pattern. A class also matches its own spelling, since web frameworks
 * have folders such as "[id]". */
static void pass_one(struct places *places, struct str path, struct str *pattern)
{
    struct str class = STR("!"), spelling = *pattern;
    bool is_class = str_take_prefix(pattern, "?") || take_bracketed(pattern, "[]", &class);
    spelling.len -= pattern->len;
    if (!is_class && pattern->len > 1)
        str_take_prefix(pattern, "\\");
    for (size_t i = path.len + 1; i-- > 0;) {
        bool was_here = places->at[i] && i < path.len;
        places->at[i] = false;
        if (was_here && !is_class)
            places->at[i + 1] = path.data[i] == pattern->data[0];
        else if (was_here && path.data[i] != '/' && class_holds(class, path.data[i]))
            places->at[i + MAX(utf8_char_len(str_skip(path, i)), 1)] = true;
        if (was_here && is_class && !places->as_git && str_equal(str_head(str_skip(path, i), spelling.len), spelling))
            places->at[i + spelling.len] = true;
    }
    *pattern = str_skip(*pattern, !is_class);
}

static void pass(struct places *places, struct str path, struct str pattern);

static void pass_either(struct places *places, struct str path, struct str choices)
{
    struct places before, after;
    after.as_git = false;
    memcpy(before.at, places->at, path.len + 1);
    memset(places->at, 0, path.len + 1);
    for (bool more = true; more;) {
        more = str_contains(choices, ",");
        memcpy(after.at, before.at, path.len + 1);
        pass(&after, path, str_cut(&choices, ','));
        for (size_t i = 0; i <= path.len; i++)
            places->at[i] |= after.at[i];
    }
}

static void pass(struct places *places, struct str path, struct str pattern)
{
    for (struct str choices; pattern.len > 0 && memchr(places->at, true, path.len + 1);) {
        if (str_take_prefix(&pattern, "**/"))
            pass_folders(places, path);
        else if (str_take_prefix(&pattern, "**"))
            pass_run(places, path, true);
        else if (str_take_prefix(&pattern, "*"))
            pass_run(places, path, false);
        else if (!places->as_git && take_bracketed(&pattern, "{}", &choices))
            pass_either(places, path, choices);
        else
            pass_one(places, path, &pattern);
    }
}

static void pass_from_start(struct places *places, struct str path, struct str pattern, bool from_root)
{
    memset(places->at, 0, path.len + 1);
    places->at[0] = true;
    if (!from_root && !str_contains(pattern, "/"))
        pass_folders(places, path);
    pass(places, path, pattern);
}

bool glob_match_attribute(struct str pattern, struct str path)
{
    struct places places;
    places.as_git = true;
    path = str_head(path, GLOB_MAX_PATH);
    bool from_root = str_take_prefix(&pattern, "/");
    pass_from_start(&places, path, pattern, from_root);
    return places.at[path.len];
}

static bool ends_name(struct str path, size_t at)
{
    return at == path.len || path.data[at] == '/';
}

/* A quick test that most paths fail: they must hold each stretch of plain characters, up to any bracket or escape. */
static bool has_plain_parts(struct str pattern, struct str path)
{
    for (size_t from = 0, at = 0; at <= pattern.len; at++) {
        int byte = at < pattern.len ? (unsigned char)pattern.data[at] : '\\';
        bool is_last = byte == '[' || byte == '{' || byte == '\\';
        if (!is_last && byte != '*' && byte != '?' && byte != '/')
            continue;
        if (at > from && !memmem(path.data, path.len, pattern.data + from, at - from))
            return false;
        if (is_last)
            break;
        from = at + 1;
    }
    return true;
}

bool glob_match(struct str pattern, struct str path)
{
    bool from_root = str_take_prefix(&pattern, "./") || str_take_prefix(&pattern, "/");
    str_take_suffix(&pattern, "/");
    if (pattern.len == 0 || str_is(pattern, ".") ||
        (str_equal(str_head(path, pattern.len), pattern) && ends_name(path, pattern.len)))
        return true;
    path = str_head(path, GLOB_MAX_PATH);
    if (!has_plain_parts(pattern, path))
        return false;
    struct places places;
    places.as_git = false;
    pass_from_start(&places, path, pattern, from_root);
    for (size_t i = 1; i <= path.len; i++)
        if (places.at[i] && ends_name(path, i))
            return true;
    return false;
}

bool glob_chooses(const struct json *patterns, struct str path)
{
    bool any_includes = false, included = false;
    json_each (item, patterns) {
        struct str pattern = item->text;
        if (!str_take_prefix(&pattern, "!")) {
            any_includes = true;
            included = included || glob_match(pattern, path);
        } else if (glob_match(pattern, path)) {
            return false;
        }
    }
    return included || !any_includes;
}
