#include "forge/attachment_url.h"

enum { MAX_SEGMENTS = 6, UUID_LENGTH = 36 };

bool attachment_url_parse(struct arena *arena, const struct url *url, const char *site_path,
                          struct attachment_url *parsed)
{
    struct str target = str_of(url->target), path = str_cut(&target, '?');
    /* Markdown on the forge leaves the sub-path out. */
    if (!str_take_prefix(&path, arena_printf(arena, "%s/", site_path)))
        str_take_prefix(&path, "/");
    struct str segments[MAX_SEGMENTS];
    size_t count = 0;
    while (path.len > 0 && count < MAX_SEGMENTS) {
        segments[count] = url_decode(arena, str_cut(&path, '/'), false);
        if (str_has_control(segments[count++]))
            return false;
    }
    if (path.len > 0 || count < 2)
        return false;
    *parsed = (struct attachment_url){0};
    if (count >= 4) {
        parsed->owner = segments[0].data;
        parsed->repo = segments[1].data;
    }
    if (count == MAX_SEGMENTS && str_is(segments[2], "releases") && str_is(segments[3], "download")) {
        parsed->tag = segments[4].data;
        parsed->name = segments[5].data;
        return true;
    }
    struct str uuid = segments[count - 1];
    parsed->uuid = uuid.data;
    return str_is(segments[count - 2], "attachments") && uuid.len == UUID_LENGTH && str_is_word(uuid, "-");
}
