#include "tools/code/change_report.h"

#include "base/json_write.h"
#include "base/utf8.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/line_diffs.h"
#include "text/patch.h"

struct dry_run {
    const struct change_set *set;
    const char *parent;
    size_t room;
    struct json *left_out;
    const struct change *change;
    const struct line_diff *lines;
};

void put_file_notes(struct call *call, struct buf *out, const struct change_set *set)
{
    struct json *unchanged = json_new(call->arena, JSON_ARRAY), *normalized = json_new(call->arena, JSON_ARRAY);
    for (const struct change *change = set->changes; change < set->changes + set->count; change++)
        if (!change_has_effect(change) || change->was_normalized)
            json_append(change_has_effect(change) ? normalized : unchanged, json_new_str(call->arena, change->path));
    json_put(out, "unchanged", unchanged->count > 0 ? unchanged : NULL);
    json_put(out, "stored_with_lf", normalized->count > 0 ? normalized : NULL);
}

static struct next answer(struct call *call)
{
    const struct dry_run *run = STATE_OF(call, struct dry_run);
    struct buf *out = reply_open(call);
    json_put_bool(out, "dry_run", true);
    json_put_cstr(out, "parent", run->parent);
    put_file_notes(call, out, run->set);
    if (run->left_out->count > 0) {
        json_put(out, "not_shown", run->left_out);
        json_put_cstr(out, "note",
                      "These pass every check and would change too, but their diff is not UTF-8 text or does not fit.");
    }
    return reply_close(call);
}

static struct next compare_next(struct call *call);

static struct next add_patch(struct call *call)
{
    struct dry_run *run = STATE_OF(call, struct dry_run);
    const struct change *change = run->change++;
    struct patch_file before = {change->source->path, entry_kind_mode(change->source->kind)},
                      after = {change->path, entry_kind_mode(change_kind_after(change))};
    struct buf patch = {0}, *diff = reply_body(call);
    patch_add_header(&patch, &before, &after);
    if (run->lines)
        patch_add_hunks(&patch, &before, &after, run->lines);
    if (run->lines && diff->len + patch.len <= run->room && utf8_valid(buf_str(&patch)) &&
        !memchr(patch.data, '\0', patch.len))
        buf_add(diff, buf_str(&patch));
    else
        json_append(run->left_out, json_new_str(call->arena, change->path));
    buf_free(&patch);
    return then(compare_next);
}

static struct next compare_next(struct call *call)
{
    struct dry_run *run = STATE_OF(call, struct dry_run);
    const struct change *end = run->set->changes + run->set->count;
    while (run->change < end && !change_has_effect(run->change))
        run->change++;
    if (run->change == end)
        return then(answer);
    struct str before = buf_str(run->change->before), after = buf_str(run->change->after);
    bool may_fit =
        !run->change->before_is_partial && MAX(before.len, after.len) - MIN(before.len, after.len) < run->room;
    run->lines = may_fit ? call_diff_lines(call, before, after) : NULL;
    return then(add_patch);
}

void call_reply_dry_run(struct call *call, const struct change_set *set, const char *parent)
{
    size_t room = DEFAULT_BUDGET - KIB; /* what the header can take is set aside */
    for (size_t i = 0; i < set->count; i++)
        room -= MIN(room, set->changes[i].path.len + strlen("\"\","));
    reply_body(call);
    call_spawn(
        call, compare_next,
        ARENA_MAKE(call->arena, struct dry_run, set, parent, room, json_new(call->arena, JSON_ARRAY), set->changes),
        NULL);
}
