/*  list the directory by the ref's name, and resolve the ref --+--> read what may be LFS pointers --> answer
 *                                                              +--> (no rows) find what is at the path
 *                                                              +--> (no commit) ask whether the repository is empty */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/fan_out.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/blobs.h"
#include "ops/refs.h"
#include "text/lines.h"
#include "tools/catalog.h"

/* The sizes that a pointer to Git LFS has, for content of one byte to a terabyte. */
enum { SMALLEST_POINTER = 126, LARGEST_POINTER = 138 };

struct small_file {
    struct json *row;
    struct tree_entry entry;
    struct str content;
};

struct directory_listing {
    const char *commit;
    struct outcome resolution;
    struct response repository;
    struct tree_entry directory;
    struct rows rows;
    bool shows_sha;
    struct small_file *small_files;
    size_t small_count;
};

static struct next answer_entries(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    for (const struct small_file *file = state->small_files; file < state->small_files + state->small_count; file++) {
        if (is_lfs_pointer(file->content)) {
            json_set(file->row, "size", json_new_int(call->arena, lfs_pointer_size(file->content)));
            row_set_flag(call->arena, file->row, "lfs", true);
        }
    }
    json_each (row, state->rows.json) {
        /* A tree names its entries from itself, and other tools take paths from the root. */
        if (state->directory.path.len > 0)
            row_set(call->arena, row, "path",
                    arena_printf(call->arena, "%s/%s", state->directory.path.data, json_get_str(row, "path").data));
        if (!state->shows_sha)
            json_remove(row, "sha");
    }
    state->rows.text->len = 0;
    buf_add(state->rows.text, json_to_lines(call->arena, state->rows.json));
    json_put_cstr(reply_open(call), "commit", state->commit);
    return reply_page(call, &state->rows);
}

static void read_small_file(struct call *worker, void *files, size_t index)
{
    struct small_file *file = (struct small_file *)files + index;
    call_read_blob(worker, &file->entry, &file->content);
}

static struct next read_pointers(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    state->small_files = ARENA_ARRAY(call->arena, struct small_file, (size_t)state->rows.count + 1);
    json_each (row, state->rows.json) {
        int64_t size = json_get_int(row, "size");
        if (size >= SMALLEST_POINTER && size <= LARGEST_POINTER)
            state->small_files[state->small_count++] = (struct small_file){
                row, {json_get_str(row, "path"), .kind = ENTRY_FILE, json_get_str(row, "sha").data, (size_t)size}};
    }
    call_fan_out(call, state->small_count, FAN_OUT_WIDTH, read_small_file, state->small_files);
    return then(answer_entries);
}

static struct next explain_no_rows(struct call *call)
{
    const struct tree_entry *directory = &STATE_OF(call, struct directory_listing)->directory;
    if (directory->kind == ENTRY_ABSENT)
        return call_fail(call, "%s has no directory %s at %s. List its parent to see what there is.",
                         call_repository(call), quoted(call->arena, directory->path),
                         arg(call, "ref") ? quoted(call->arena, arg_str(call, "ref")) : "the default branch");
    if (directory->kind != ENTRY_DIRECTORY)
        return call_fail(call, "%s is a %s, not a directory. Read it with get_file_content.",
                         quoted(call->arena, directory->path), entry_kind_name(directory->kind));
    if (STATE_OF(call, struct directory_listing)->rows.total == 0)
        return call_fail(call, "The forge could not list %s. Try again.", quoted(call->arena, directory->path));
    return then(read_pointers);
}

static struct next answer_if_empty(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    if (!json_get_bool(state->repository.json, "empty") || arg(call, "ref") || state->directory.path.len > 0)
        return call_fail_with(call, &state->resolution);
    json_put_cstr(reply_open(call), "note", "The repository is empty.");
    return reply_page_of(call, STR(""));
}

static struct next check_listing(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    if (state->resolution.error) {
        if (!state->resolution.retryable && !arg(call, "ref"))
            call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &state->repository);
        return then(answer_if_empty);
    }
    if (state->rows.outcome.error)
        return call_fail_with(call, &state->rows.outcome);
    if (state->rows.count > 0 || state->directory.path.len == 0)
        return then(read_pointers);
    call_find_entries(call, state->commit, &state->directory, 1);
    return then(explain_no_rows);
}

static struct next list_directory(struct call *call)
{
    struct directory_listing *state = CALL_STATE(call, struct directory_listing);
    const char *ref = arg_cstr(call, "ref");
    state->directory.path = arg_str(call, "path");
    call_resolve_ref(call_optional(call, &state->resolution), ref, &state->commit);
    struct listing listing = rest_listing(call);
    field_set sha = fields_named(ENDPOINT_DIRECTORY, WORDS("sha")), fields = listing.request.fields;
    state->shows_sha = fields & sha;
    listing.request = tree_request(call, ENDPOINT_DIRECTORY, ref ? ref : "HEAD", state->directory.path);
    listing.request.fields = fields | sha;
    listing.request.with_args = listing.request.optional = true;
    call_list(call, &listing, &state->rows);
    return then(check_listing);
}

static const struct param param_directory = {"path", .exact = true, .check = check_tree_path, .local = true};
static const struct param param_at = {"ref", .local = true};
static const struct param param_recursive = {"recursive", PARAM_BOOLEAN};

static const struct tool tools[] = {
    {
        .name = "list_directory",
        .summary = "List a directory, or with recursive everything below it.",
        .keywords = "tree files ls contents structure",
        .listed = true,
        .optional = PARAMS(&param_directory, &param_at, &param_recursive),
        .endpoint = ENDPOINT_DIRECTORY,
        .start = list_directory,
    },
};

const struct tool_group tools_directories = TOOL_GROUP("code", tools);
