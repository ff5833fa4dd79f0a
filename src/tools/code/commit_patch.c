#include "tools/code/commit_patch.h"

#include "base/json_write.h"
#include "ops/blobs.h"

#define SLICE_BYTES (128 * KIB)

struct encoding {
    const struct replacement *files;
    size_t count;
    struct buf *body, *patch, *quoted;
    size_t removed, added;
    struct patch_literal *literal; /* while a file's content is being written */
};

/* Removes or adds a file that the repository has, by its SHA. */
static void add_known_file(struct arena *arena, struct buf *patch, const struct tree_entry *entry, bool is_new)
{
    struct patch_file file = patch_file_of(entry), none = {0};
    const struct patch_file *before = is_new ? &none : &file, *after = is_new ? &file : &none;
    patch_add_header(patch, before, after);
    if (entry->kind != ENTRY_SUBMODULE) {
        patch_add_difference(patch, PATCH_BINARY, before, after);
        return;
    }
    struct str line = submodule_text(arena, entry);
    struct line_diff *diff = line_diff_new(arena, is_new ? STR("") : line, is_new ? line : STR(""));
    line_diff_step(diff);
    patch_add_hunks(patch, before, after, diff);
}

static void begin_creation(struct arena *arena, struct encoding *encoding, const struct replacement *file)
{
    if (file->added.kind == ENTRY_ABSENT)
        return;
    if (!file->content) {
        add_known_file(arena, encoding->patch, &file->added, true);
        return;
    }
    struct patch_file added = patch_file_of(&file->added);
    patch_add_header(encoding->patch, &(struct patch_file){0}, &added);
    encoding->literal = patch_begin_literal(arena, encoding->patch, buf_str(file->content));
}

/* Removes or begins to add the next file. Returns false when none is left. */
static bool add_file(struct arena *arena, struct encoding *encoding)
{
    if (encoding->removed < encoding->count) {
        const struct tree_entry *removed = &encoding->files[encoding->removed++].removed;
        if (removed->kind != ENTRY_ABSENT)
            add_known_file(arena, encoding->patch, removed, false);
    } else if (encoding->added < encoding->count) {
        begin_creation(arena, encoding, &encoding->files[encoding->added++]);
    } else {
        return false;
    }
    return true;
}

static struct next encode_slice(struct call *call)
{
    struct encoding *encoding = STATE_OF(call, struct encoding);
    bool has_more = true;
    encoding->patch->len = encoding->quoted->len = 0;
    if (encoding->literal && !patch_continue_literal(encoding->literal, encoding->patch))
        encoding->literal = NULL;
    while (has_more && !encoding->literal && encoding->patch->len < SLICE_BYTES)
        has_more = add_file(call->arena, encoding);
    /* The slices make up one JSON string, so each goes in without its quotes. */
    json_add_str(encoding->quoted, buf_str(encoding->patch));
    buf_add(encoding->body, (struct str){encoding->quoted->data + 1, encoding->quoted->len - 2});
    if (has_more)
        return call_yield(call, encode_slice);
    buf_add_char(encoding->body, '"');
    return done();
}

void call_encode_patch(struct call *call, const struct replacement *files, size_t count, struct buf *body)
{
    struct arena *arena = call->arena;
    json_open_at(body, "content", '"');
    call_spawn(call, encode_slice,
               ARENA_MAKE(arena, struct encoding, files, count, body, arena_buf(arena), arena_buf(arena)), NULL);
}
