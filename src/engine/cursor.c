#include "engine/cursor.h"

#include <inttypes.h>

bool cursor_parse(struct arena *arena, struct str text, struct cursor *cursor)
{
    int64_t position = 0, fingerprint = 0;
    *cursor = (struct cursor){.generated = str_take_prefix(&text, "g")};
    if (text.len == 0 && !cursor->generated)
        return true;
    if (!(cursor->generated || str_take_prefix(&text, "c")) || !str_to_int(str_cut(&text, '.'), &position) ||
        (text.len > 0 && !str_to_int(str_cut(&text, '.'), &fingerprint)))
        return false;
    cursor->position = (uint64_t)position;
    cursor->fingerprint = (uint32_t)fingerprint;
    cursor->commit = text.len > 0 ? arena_cstr(arena, text) : NULL;
    return cursor->position < (uint64_t)1 << 53 && fingerprint == cursor->fingerprint && str_is_word(text, "");
}

const char *cursor_format(struct arena *arena, const struct cursor *cursor)
{
    if (!cursor->position && !cursor->fingerprint && !cursor->generated && !cursor->commit)
        return NULL;
    struct buf *text = arena_buf(arena);
    buf_printf(text, "%c%" PRIu64, cursor->generated ? 'g' : 'c', cursor->position);
    if (cursor->fingerprint || cursor->commit)
        buf_printf(text, ".%" PRIu32 "%s%s", cursor->fingerprint, cursor->commit ? "." : "",
                   cursor->commit ? cursor->commit : "");
    return buf_cstr(text);
}
