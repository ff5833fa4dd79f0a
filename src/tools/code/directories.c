#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/refs.h"
#include "ops/trees.h"
#include "tools/catalog.h"

struct directory_listing {
    const char *commit;
    struct outcome resolution;
    struct response repository;
    struct tree_entry directory;
    struct rows rows;
};

/* A tree names its entries from itself, and other tools take paths from the root. */
static void prefix_paths(struct call *call, struct rows *rows, struct str directory)
{
    const struct json *entries = rows->json;
    json_each (entry, entries) {
        struct json *path = json_get(entry, "path");
        if (json_is(path, JSON_STRING))
            path->text = str_of(arena_printf(call->arena, "%.*s/%s", STR_ARG(directory), path->text.data));
    }
    rows->text->len = 0;
    buf_add(rows->text, json_to_lines(call->arena, entries));
}

static struct next answer_entries(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    if (state->directory.path.len > 0)
        prefix_paths(call, &state->rows, state->directory.path);
    json_put_cstr(reply_open(call), "commit", state->commit);
    reply_add_page(call, &state->rows);
    return reply_close(call);
}

static struct next list_entries(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    const struct tree_entry *directory = &state->directory;
    if (directory->kind == ENTRY_ABSENT)
        return call_fail(call, "%s has no directory %s at %s. List its parent to see what there is.",
                         call_repository(call), quoted(call->arena, directory->path),
                         arg(call, "ref") ? quoted(call->arena, arg_str(call, "ref")) : "the default branch");
    if (directory->kind != ENTRY_DIRECTORY)
        return call_fail(call, "%s is a %s, not a directory. Read it with get_file_content.",
                         quoted(call->arena, directory->path), entry_kind_name(directory->kind));
    struct listing listing = rest_listing(call);
    listing.request.vars = VARS({"tree", directory->sha});
    call_list(call, &listing, &state->rows);
    return then(answer_entries);
}

static struct next find_directory(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    state->directory.path = arg_str(call, "path");
    state->directory.kind = ENTRY_DIRECTORY;
    state->directory.sha = state->commit;
    call_find_entries(call, state->commit, &state->directory, state->directory.path.len > 0);
    return then(list_entries);
}

static struct next answer_if_empty(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    if (!json_get_bool(state->repository.json, "empty") || arg(call, "ref") || arg_str(call, "path").len > 0)
        return call_fail_with(call, &state->resolution);
    json_put_cstr(reply_open(call), "note", "The repository is empty.");
    reply_add_page_of(call, STR(""));
    return reply_close(call);
}

static struct next check_commit(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    if (!state->resolution.error)
        return then(find_directory);
    if (!state->resolution.retryable)
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &state->repository);
    return then(answer_if_empty);
}

static struct next resolve_commit(struct call *call)
{
    struct directory_listing *state = STATE_OF(call, struct directory_listing);
    call_resolve_ref(call, arg_cstr(call, "ref"), &state->commit);
    return done();
}

static struct next list_directory(struct call *call)
{
    struct directory_listing *state = CALL_STATE(call, struct directory_listing);
    call_spawn(call, resolve_commit, state, &state->resolution);
    return then(check_commit);
}

static const struct param param_directory = {"path", .exact = true, .check = check_tree_path, .local = true};
static const struct param param_at = {"ref", .local = true};
static const struct param param_recursive = {"recursive", PARAM_BOOLEAN};

static const struct tool tools[] = {
    {
        .name = "list_directory",
        .summary = "List a directory, or with recursive everything below it.",
        .listed = true,
        .optional = PARAMS(&param_directory, &param_at, &param_recursive),
        .endpoint = ENDPOINT_DIRECTORY,
        .start = list_directory,
    },
};

const struct tool_group tools_directories = TOOL_GROUP("code", tools);
