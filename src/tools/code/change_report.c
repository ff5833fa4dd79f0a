#include "tools/code/change_report.h"

#include "base/json_write.h"
#include "base/utf8.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "text/patch.h"

void put_unchanged(struct call *call, struct buf *out, const struct change_set *set)
{
    struct json *paths = json_new(call->arena, JSON_ARRAY);
    for (size_t i = 0; i < set->count; i++)
        if (!change_has_effect(&set->changes[i]))
            json_append(paths, json_new_str(call->arena, set->changes[i].path));
    json_put(out, "unchanged", paths->count > 0 ? paths : NULL);
}

/* False, with nothing added, when the patch is no text or does not fit. */
static bool add_patch(struct buf *diff, const struct change *change, size_t room)
{
    if (change->before_is_partial)
        return false;
    const char *mode = entry_kind_mode(change->source->kind);
    struct patch_file before = {change->source->path, mode},
                      after = {change->path, change->operation == OPERATION_DELETE ? NULL
                                             : mode                                ? mode
                                                                                   : "100644"};
    struct line_diff *lines = line_diff_new(change->set->call->arena, buf_str(change->before), buf_str(change->after));
    while (line_diff_step(lines))
        continue;
    size_t start = diff->len;
    patch_add_header(diff, &before, &after);
    patch_add_hunks(diff, &before, &after, lines);
    struct str patch = str_skip(buf_str(diff), start);
    bool shown = diff->len <= room && utf8_valid(patch) && !memchr(patch.data, '\0', patch.len);
    if (!shown)
        diff->len = start;
    return shown;
}

struct next reply_dry_run(struct call *call, const struct change_set *set)
{
    size_t room = DEFAULT_BUDGET - KIB; /* what the header can take is set aside */
    for (size_t i = 0; i < set->count; i++)
        room -= MIN(room, set->changes[i].path.len + strlen("\"\","));
    struct buf *diff = reply_body(call), *out = reply_open(call);
    struct json *left_out = json_new(call->arena, JSON_ARRAY);
    for (const struct change *change = set->changes; change < set->changes + set->count; change++)
        if (change_has_effect(change) && !add_patch(diff, change, room))
            json_append(left_out, json_new_str(call->arena, change->path));
    json_put_bool(out, "dry_run", true);
    json_put_cstr(out, "parent", set->commit);
    put_unchanged(call, out, set);
    if (left_out->count > 0) {
        json_put(out, "not_shown", left_out);
        json_put_cstr(out, "note",
                      "These pass every check and would change too, but their diff is not UTF-8 text or does not fit.");
    }
    return reply_close(call);
}
