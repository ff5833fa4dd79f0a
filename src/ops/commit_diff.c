/*  compare the trees --> read the blobs of a batch of files --> compare and send one file --+--> end
 *                                   ^                                      ^----------------+
 *                                   +-------------------------------------------------------+
 *
 * A batch has an arena of its own, so memory does not grow with the diff. */
#include "ops/commit_diff.h"

#include "ops/blobs.h"
#include "ops/line_diffs.h"
#include "ops/tree_changes.h"
#include "text/glob.h"
#include "text/lines.h"

enum { BATCH_FILES = 12, SHORT_SHA_DIGITS = 10 };
#define BATCH_BYTES (2 * MIB)
#define SLICE_BYTES (128 * KIB)

struct file {
    struct str before, after;
    const struct line_diff *lines;
};

struct differ {
    struct commit_diff diff;
    struct tree_changes changes;
    bool *chosen;
    size_t checked, chosen_count, sent, batch_end;
    struct file batch[BATCH_FILES], *file;
    struct buf *patch; /* of the file whose turn it is */
    struct str unsent;
    bool stopped;
};

static bool has_new_content(const struct tree_change *change)
{
    return !change->before.kind || !change->after.kind || strcmp(change->before.sha, change->after.sha) != 0;
}

static bool is_too_large(const struct tree_change *change)
{
    return MAX(change->before.size, change->after.size) > BLOB_MAX_BYTES;
}

static bool needs_blobs(const struct differ *differ, size_t index)
{
    const struct tree_change *change = &differ->changes.items[index];
    return differ->chosen[index] && has_new_content(change) && !is_too_large(change);
}

static struct patch_file with_short_sha(struct arena *arena, const struct tree_entry *entry)
{
    struct patch_file file = patch_file_of(entry);
    file.sha = arena_cstr(arena, str_head(str_of(file.sha), SHORT_SHA_DIGITS));
    return file;
}

static struct next compare_file(struct call *call);

static struct next send_slice(struct call *call)
{
    struct differ *differ = STATE_OF(call, struct differ);
    differ->stopped = !differ->diff.sink->on_data(differ->diff.context, str_head(differ->unsent, SLICE_BYTES));
    differ->unsent = str_skip(differ->unsent, SLICE_BYTES);
    if (differ->unsent.len > 0 && !differ->stopped)
        return call_yield(call, send_slice);
    return ++differ->sent == differ->batch_end || differ->stopped ? done() : call_yield(call, compare_file);
}

static struct next write_patch(struct call *call)
{
    struct differ *differ = STATE_OF(call, struct differ);
    const struct tree_change *change = &differ->changes.items[differ->sent];
    struct patch_file before = with_short_sha(call->arena, &change->before),
                      after = with_short_sha(call->arena, &change->after);
    const struct line_diff *lines = needs_blobs(differ, differ->sent) ? differ->file++->lines : NULL;
    differ->patch->len = 0;
    patch_add_header(differ->patch, &before, &after);
    if (lines)
        patch_add_hunks(differ->patch, &before, &after, lines);
    else if (differ->chosen[differ->sent] && has_new_content(change))
        patch_add_difference(differ->patch,
                             is_too_large(change) ? "Files too large to compare (over 2 MiB)" : PATCH_BINARY, &before,
                             &after);
    differ->unsent = buf_str(differ->patch);
    return then(send_slice);
}

static struct next compare_file(struct call *call)
{
    const struct differ *differ = STATE_OF(call, struct differ);
    struct file *file = differ->file;
    if (needs_blobs(differ, differ->sent) && !shows_binary(file->before, 0) && !shows_binary(file->after, 0))
        file->lines = call_diff_lines(call, file->before, file->after);
    return then(write_patch);
}

static struct next read_batch(struct call *call)
{
    struct differ *differ = STATE_OF(call, struct differ);
    struct file *file = differ->file = differ->batch;
    for (size_t bytes = 0;
         differ->batch_end < differ->changes.count && file < differ->batch + BATCH_FILES && bytes < BATCH_BYTES;
         differ->batch_end++) {
        const struct tree_change *change = &differ->changes.items[differ->batch_end];
        if (!needs_blobs(differ, differ->batch_end))
            continue;
        file->lines = NULL;
        call_read_blob(call, &change->before, &file->before);
        call_read_blob(call, &change->after, &file++->after);
        bytes += change->before.size + change->after.size;
    }
    return then(compare_file);
}

static struct next start_batch(struct call *call)
{
    struct differ *differ = STATE_OF(call, struct differ);
    if (differ->stopped || differ->sent == differ->changes.count)
        return done();
    call_round(call, read_batch, differ, NULL);
    return then(start_batch);
}

static struct next choose_files(struct call *call)
{
    enum { FILES_PER_SLICE = 50 };
    struct differ *differ = STATE_OF(call, struct differ);
    if (!differ->chosen)
        differ->chosen = ARENA_ARRAY(call->arena, bool, differ->changes.count + 1);
    for (size_t end = MIN(differ->checked + FILES_PER_SLICE, differ->changes.count); differ->checked < end;) {
        const struct tree_change *change = &differ->changes.items[differ->checked];
        bool chosen = glob_chooses(differ->diff.paths, change->before.path) ||
                      glob_chooses(differ->diff.paths, change->after.path);
        differ->chosen[differ->checked++] = chosen;
        differ->chosen_count += chosen && has_new_content(change);
    }
    if (differ->checked < differ->changes.count)
        return call_yield(call, choose_files);
    if (differ->chosen_count > COMMIT_DIFF_MAX_FILES)
        return call_fail(call, "%zu files differ, and at most %d can be compared at once. Choose some with \"paths\".",
                         differ->chosen_count, COMMIT_DIFF_MAX_FILES);
    return then(start_batch);
}

static struct next compare_trees(struct call *call)
{
    struct differ *differ = STATE_OF(call, struct differ);
    call_compare_trees(call, differ->diff.base, differ->diff.head, &differ->changes);
    return then(choose_files);
}

void call_diff_commits(struct call *call, const struct commit_diff *diff)
{
    call_spawn(call, compare_trees,
               ARENA_MAKE(call->arena, struct differ, .diff = *diff, .patch = arena_buf(call->arena)), NULL);
}
