/* Most comments were written on the present head, and cost nothing. The others are taken in groups that share a file
 * and the commit that their lines count in:
 *
 *   read the file then and now --> compare the two --> follow each comment's line, one a step */
#include "ops/placement.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/utf8.h"
#include "engine/fan_out.h"
#include "forge/quirks.h"
#include "ops/files.h"
#include "ops/line_diffs.h"
#include "ops/rows.h"

#define MAX_FILE_BYTES (2 * MIB)
enum { MAX_GROUPS = 400, CODE_LINES = 3, CODE_LINE_BYTES = 160 };
/* A review that comes through the API is written in one go. One that a person drafts can outlast a push. */
enum { SURELY_UNDRAFTED_SECONDS = 1, LIKELY_UNDRAFTED_SECONDS = 60 };

/* GitHub and GitLab follow a line themselves, and give `line` or `old_line`. */
struct placement placement_of(const struct call *call, const struct json *comment, const struct json *review)
{
    bool on_old_side = json_get(comment, "old_line") || json_get(comment, "original_position");
    struct placement placement = {
        json_get_str(comment, "path"),
        on_old_side,
        .line = json_get_int(comment, on_old_side ? "old_line" : "line"),
        .code = excerpt_of_hunk(json_get_str(comment, "diff_hunk"), on_old_side),
        .stored_line = json_get_int(comment, on_old_side ? "original_position" : "position"),
        .review_commit = json_get_cstr(review ? review : comment, "commit_id"),
        .drafted_seconds = row_seconds(review, "updated_at") - row_seconds(comment, "created_at"),
    };
    placement.written_line = placement.stored_line;
    if (json_get_bool(comment, "outdated"))
        placement.state = LINE_OUTDATED;
    if (placement.stored_line == 0)
        return placement;
    if (forge_has_quirk(call->forge, QUIRK_BLAMED_COMMENT_LINES)) {
        placement.blamed_commit = on_old_side ? NULL : json_get_cstr(comment, "commit_id");
        placement.written_line = placement.code.last_line ? placement.code.last_line : placement.stored_line;
    } else if (placement.code.last_line != placement.stored_line) {
        /* For a line just after a hunk, the forge stores that hunk. */
        placement.code = (struct excerpt){0};
    }
    return placement;
}

struct group {
    struct placer *placer;
    struct placement **placements;
    size_t count, followed;
    struct file_text then, now;
    const struct line_diff *diff;
};

struct placer {
    struct arena *arena;
    const char *head, *merge_base;
    struct group *groups;
};

static void set_line(struct placement *placement, int64_t line)
{
    placement->line = line;
    placement->state = line ? LINE_CURRENT : LINE_OUTDATED;
}

/* The commit that stored_line counts in. The merge base of an earlier head is not known. */
static const char *origin_of(const struct placement *placement)
{
    return placement->on_old_side     ? NULL
           : placement->blamed_commit ? placement->blamed_commit
                                      : placement->review_commit;
}

static bool is_of_head(const struct placer *placer, const struct placement *placement)
{
    return placement->review_commit && str_is(str_of(placer->head), placement->review_commit);
}

/* Places a comment for which no file has to be read, and returns whether it was one. */
static bool place_at_once(const struct placer *placer, struct placement *placement)
{
    if (placement->stored_line == 0) {
        /* GitLab leaves a comment at an earlier head when it cannot follow the line. */
        placement->state = placement->review_commit && !is_of_head(placer, placement) ? LINE_OUTDATED : LINE_CURRENT;
        return true;
    }
    bool hunk_tells = !placement->blamed_commit || (placement->code.count > 0 && !placement->code.may_end_hunk);
    if (placement->blamed_commit && str_is(str_of(placer->head), placement->blamed_commit))
        set_line(placement, placement->stored_line);
    else if ((is_of_head(placer, placement) && hunk_tells && placement->drafted_seconds <= SURELY_UNDRAFTED_SECONDS) ||
             (placement->on_old_side && placement->code.count == 0))
        set_line(placement, placement->written_line);
    return placement->state != LINE_UNCHECKED;
}

/* Where the line cannot be followed, it is known only for a comment that was written on the present head. */
static void give_up(const struct placer *placer, struct placement *placement)
{
    if (is_of_head(placer, placement) && (!placement->blamed_commit || placement->code.count > 0))
        set_line(placement, placement->written_line);
    else
        placement->state = LINE_UNKNOWN;
}

static bool was_read(const struct file_text *version)
{
    return version->text && !version->response.outcome.error && version->text->len <= MAX_FILE_BYTES;
}

/* The number that a line of the old version has in the new one, or 0 if it was changed. */
static int64_t line_after(const struct line_diff *diff, int64_t line)
{
    if (diff->old.changed[line - 1])
        return 0;
    int kept = 0, at = 0;
    for (int i = 0; i < line; i++)
        kept += !diff->old.changed[i];
    for (; kept > 0; at++)
        kept -= !diff->new.changed[at];
    return at;
}

static void follow(const struct group *group, struct placement *placement)
{
    const struct placer *placer = group->placer;
    struct excerpt then =
        group->diff ? excerpt_of_file(buf_str(group->then.text), placement->stored_line) : (struct excerpt){0};
    /* The forge cuts the hunk from the head's diff even for a review of an earlier commit. The hunk then shows other
     * code than was meant, and the line in that commit is trusted instead. */
    bool is_for_earlier_commit =
        !is_of_head(placer, placement) && placement->drafted_seconds <= LIKELY_UNDRAFTED_SECONDS;
    bool is_there = then.count > 0 && (placement->blamed_commit || placement->code.count == 0 ||
                                       is_for_earlier_commit || excerpt_ends_alike(&then, &placement->code));
    if (is_there) {
        set_line(placement, line_after(group->diff, placement->stored_line));
        if (excerpt_ends_alike(&then, &placement->code))
            return;
        for (size_t i = 0; i < then.count; i++)
            then.lines[i] = arena_str(placer->arena, utf8_head(then.lines[i], CODE_LINE_BYTES + 1));
        placement->code = then;
    } else if (was_read(&group->now) && placement->code.count > 0) {
        set_line(placement, excerpt_find(&placement->code, buf_str(group->now.text)));
    } else {
        give_up(placer, placement);
    }
}

static struct next follow_next(struct call *call)
{
    struct group *group = STATE_OF(call, struct group);
    follow(group, group->placements[group->followed++]);
    return group->followed < group->count ? call_yield(call, follow_next) : done();
}

static struct next compare_versions(struct call *call)
{
    struct group *group = STATE_OF(call, struct group);
    if (str_is(str_of(origin_of(group->placements[0])), group->placer->head))
        group->then = group->now;
    if (was_read(&group->then) && was_read(&group->now))
        group->diff = call_diff_lines(call, buf_str(group->then.text), buf_str(group->now.text));
    return then(follow_next);
}

static void read_version(struct call *call, struct str path, const char *commit, struct file_text *version)
{
    *version = (struct file_text){commit, path.data, MAX_FILE_BYTES, .optional = true};
    if (commit)
        call_read_file(call, version);
}

static struct next read_versions(struct call *call)
{
    struct group *group = STATE_OF(call, struct group);
    const struct placement *first = group->placements[0];
    read_version(call, first->path, first->on_old_side ? group->placer->merge_base : group->placer->head, &group->now);
    if (!str_is(str_of(origin_of(first)), group->placer->head))
        read_version(call, first->path, origin_of(first), &group->then);
    return then(compare_versions);
}

static void place_group(struct call *worker, void *context, size_t index)
{
    call_round(worker, read_versions, &((struct placer *)context)->groups[index], NULL);
}

static int by_file_and_origin(const void *left, const void *right)
{
    const struct placement *a = *(struct placement *const *)left, *b = *(struct placement *const *)right;
    int order = a->on_old_side != b->on_old_side ? a->on_old_side - b->on_old_side : strcmp(a->path.data, b->path.data);
    return order ? order : strcmp(str_of(origin_of(a)).data, str_of(origin_of(b)).data);
}

void call_place_comments(struct call *call, const struct json *pull, struct placement **placements, size_t count)
{
    struct placer *placer = ARENA_MAKE(call->arena, struct placer, call->arena, json_get_cstr(pull, "head_sha"),
                                       json_get_cstr(pull, "merge_base"));
    size_t left = 0, group_count = 0;
    for (size_t i = 0; i < count; i++)
        if (placements[i]->state == LINE_UNCHECKED && !place_at_once(placer, placements[i]))
            placements[left++] = placements[i];
    if (left == 0)
        return;
    qsort(placements, left, sizeof *placements, by_file_and_origin);
    placer->groups = ARENA_ARRAY(call->arena, struct group, MIN(left, MAX_GROUPS));
    for (size_t i = 0; i < left; i++) {
        if (i == 0 || by_file_and_origin(&placements[i - 1], &placements[i]) != 0)
            group_count++;
        if (group_count > MAX_GROUPS)
            give_up(placer, placements[i]);
        else if (placer->groups[group_count - 1].count++ == 0)
            placer->groups[group_count - 1] = (struct group){placer, &placements[i], 1};
    }
    call_fan_out(call, MIN(group_count, MAX_GROUPS), FAN_OUT_WIDTH, place_group, placer);
}

void placement_add_outdated(struct buf *out, const struct placement *placement)
{
    json_put_flag(out, "outdated", placement->state == LINE_OUTDATED);
    json_put_cstr(out, "outdated", placement->state == LINE_UNKNOWN ? "unknown" : NULL);
}

void placement_add(struct buf *out, const struct placement *placement)
{
    json_put_str(out, "path", placement->path);
    if (placement->state == LINE_CURRENT && placement->line)
        json_put_int(out, placement->on_old_side ? "old_line" : "line", placement->line);
    placement_add_outdated(out, placement);
}

void placement_add_code(struct buf *out, const struct placement *placement)
{
    const struct excerpt *code = &placement->code;
    struct buf text = {0};
    for (size_t i = code->count - MIN(code->count, CODE_LINES); i < code->count; i++) {
        buf_join(&text, "\n", utf8_head(code->lines[i], CODE_LINE_BYTES));
        buf_add_cstr(&text, code->lines[i].len > CODE_LINE_BYTES ? "..." : "");
    }
    json_put_str(out, "code", buf_str(&text));
    buf_free(&text);
}
