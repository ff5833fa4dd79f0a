/* The forge cuts the title of an issue, pull request or release short without saying so, so a long one is refused. */
#include "base/utf8.h"
#include "engine/flavour.h"
#include "forge/quirks.h"
#include "ops/params.h"

enum { MAX_TITLE = 255 };

const char *check_title(struct arena *arena, struct str *text)
{
    size_t characters = 0;
    for (struct str rest = *text; rest.len > 0; rest = str_skip(rest, utf8_char_len(rest)))
        characters++;
    return characters > MAX_TITLE ? arena_printf(arena, "at most %d characters", MAX_TITLE) : NULL;
}

/* Gitea counts a character beyond Latin-1 as two. In UTF-8, those start with a byte above 0xC3. */
static size_t width_of(struct str title)
{
    size_t width = 0;
    for (; title.len > 0; title = str_skip(title, MAX(utf8_char_len(title), 1)))
        width += (unsigned char)title.data[0] > 0xC3 ? 2 : 1;
    return width;
}

static struct next judge_title(struct call *call)
{
    struct str title = *STATE_OF(call, struct str);
    bool is_in_bytes = forge_has_quirk(call->forge, QUIRK_TITLE_LIMIT_IS_IN_BYTES);
    size_t length = is_in_bytes ? title.len : width_of(title);
    if (length <= MAX_TITLE)
        return done();
    return call_fail(call,
                     "The forge would cut the title short: it keeps %d %s, and this has %zu. Nothing was changed.",
                     MAX_TITLE, is_in_bytes ? "bytes" : "columns, with two for a character beyond Latin-1", length);
}

void call_check_title(struct call *call, struct str title)
{
    if (title.len > MAX_TITLE)
        call_learn_flavour(
            call_spawn(call, judge_title, ARENA_MAKE(call->arena, struct str, title.data, title.len), NULL));
}

struct next prepare_title(struct call *call)
{
    call_check_title(call, STATE_OF(call, struct preparation)->value->text);
    return done();
}
