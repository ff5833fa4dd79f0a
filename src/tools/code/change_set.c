#include "tools/code/change_set.h"

#include "base/suggest.h"
#include "base/utf8.h"
#include "crypto/crypto.h"
#include "engine/fan_out.h"
#include "engine/guards/secrets.h"
#include "engine/params.h"
#include "ops/blobs.h"
#include "ops/files.h"
#include "ops/refs.h"
#include "ops/text_edits.h"
#include "text/lines.h"

enum { SHORTEST_SHA = 7 };

const char *const operation_names[] = {"create", "update", "move", "delete", NULL};

struct next refuse_change(struct call *call, struct str path, const char *problem)
{
    return call_fail(call, "%s: %s Nothing was changed.", quoted(call->arena, path), problem);
}

static const char too_large[] = "with this file, the commit would carry more than 8 MiB. Split it, or use git.";

static enum operation operation_named(struct str name)
{
    enum operation operation = OPERATION_CREATE;
    while (operation < OPERATION_UNSTATED && !str_is(name, operation_names[operation]))
        operation++;
    return operation;
}

static const char *check_shape(const struct change *change)
{
    bool moves = change->source != change->target;
    if (change->has_content && change->edits)
        return "give either content or edits, not both.";
    if (change->operation == OPERATION_DELETE)
        return change->has_content || change->edits || moves ? "a delete takes only path and sha." : NULL;
    if (change->operation == OPERATION_CREATE)
        return !change->has_content || moves ? "a create takes content, and no edits or from_path." : NULL;
    if (change->operation == OPERATION_MOVE)
        return moves ? NULL : "a move needs a from_path that differs from path.";
    return change->has_content || change->edits || change->executable
               ? NULL
               : "give content, edits, from_path, executable, or the operation \"delete\".";
}

static struct tree_entry *add_entry(struct change_set *set, struct str path)
{
    set->entries[set->entry_count] = (struct tree_entry){path};
    return &set->entries[set->entry_count++];
}

static const char *read_change(struct change_set *set, struct change *change, const struct json *file)
{
    struct arena *arena = set->call->arena;
    struct str from_path = json_get_str(file, "from_path"), content = json_get_str(file, "content");
    *change = (struct change){set,
                              operation_named(json_get_str(file, "operation")),
                              json_get_str(file, "path"),
                              json_get_str(file, "sha"),
                              json_get(file, "edits"),
                              json_get(file, "executable"),
                              .is_base64 = str_is(json_get_str(file, "encoding"), "base64"),
                              .before = arena_buf(arena),
                              .after = arena_buf(arena)};
    change->source = change->target = add_entry(set, change->path);
    bool moves = from_path.len > 0 && !str_equal(from_path, change->path);
    if (moves)
        change->source = add_entry(set, from_path);
    if (moves && (change->operation == OPERATION_UNSTATED || change->operation == OPERATION_UPDATE))
        change->operation = OPERATION_MOVE;
    /* Beside another way of saying what is to happen, empty content is a placeholder. */
    bool needs_no_content = from_path.len > 0 || change->edits || change->operation == OPERATION_DELETE;
    change->has_content = content.len > 0 || (json_get(file, "content") && !needs_no_content);
    change->target->may_be_absent = moves || (change->has_content && change->sha.len == 0);
    if (change->is_base64 && change->edits)
        return "edits are plain text; leave out encoding.";
    if (!change->is_base64)
        buf_add(change->after, content);
    else if (content.len > 0 && !base64_decode(change->after, content))
        return "its content is not valid base64.";
    set->bytes += change->after->len;
    return set->bytes > CHANGES_MAX_BYTES ? too_large : check_shape(change);
}

bool change_set_read(struct call *call, struct change_set *set, const struct json *files)
{
    *set = (struct change_set){call, ARENA_ARRAY(call->arena, struct change, files->count),
                               .entries = ARENA_ARRAY(call->arena, struct tree_entry, 2 * files->count)};
    json_each (file, files) {
        struct change *change = &set->changes[set->count++];
        const char *problem = read_change(set, change, file);
        if (problem) {
            refuse_change(call, change->path, problem);
            return false;
        }
    }
    for (size_t i = 0; i < set->entry_count; i++) {
        for (size_t j = 0; j < set->entry_count; j++) {
            struct str path = set->entries[i].path, other = set->entries[j].path;
            if (i == j || !is_at_or_below(path, other))
                continue;
            refuse_change(call, other,
                          path.len == other.len ? "it is named twice; put all that happens to a file in one entry."
                                                : "it is named both as a file and as another file's directory.");
            return false;
        }
    }
    return true;
}

static const char *check_vacant(struct arena *arena, const struct tree_entry *target)
{
    if (target->kind == ENTRY_ABSENT && str_trim(target->path).len != target->path.len)
        return "a new path may not begin or end with a space.";
    if (target->blocked_by.len > 0)
        return arena_printf(arena, "%s exists and is not a directory.", quoted(arena, target->blocked_by));
    return target->kind == ENTRY_ABSENT
               ? NULL
               : arena_printf(arena, "a %s of that name already exists.", entry_kind_name(target->kind));
}

static const char *check_source(struct arena *arena, const struct change *change)
{
    const struct tree_entry *source = change->source;
    if (source->kind == ENTRY_ABSENT)
        return "the branch has no such file. Check the path with list_directory; a new file takes content and no sha.";
    if (source->kind == ENTRY_DIRECTORY)
        return "it is a directory; name each of its files.";
    /* The forge would write either back as an ordinary file. */
    if (source->kind == ENTRY_SUBMODULE || (source->kind == ENTRY_SYMLINK && change->operation != OPERATION_DELETE))
        return arena_printf(arena, "it is a %s, which the forge's API cannot write; use git.",
                            entry_kind_name(source->kind));
    if (change->sha.len == 0 && change->operation == OPERATION_DELETE)
        return "deleting a file needs its sha, from get_file_content.";
    if (change->sha.len == 0 && change->has_content)
        return "it exists. Change it with edits, or to replace it whole give its sha, from get_file_content.";
    if (change->sha.len > 0 &&
        (change->sha.len < SHORTEST_SHA || !str_starts_nocase(str_of(source->sha), change->sha.data)))
        return "that sha is not the file's present one: the file has changed. Read it again, and redo the change.";
    return NULL;
}

/* Whether the new content is made from the old. */
static bool builds_on_source(const struct change *change)
{
    return !change->has_content && change->operation != OPERATION_DELETE;
}

static size_t most_to_compare(const struct change *change)
{
    return change->after->len + DEFAULT_BUDGET;
}

static bool needs_source(const struct change *change)
{
    bool must_be_new = change->operation == OPERATION_CREATE || (change->has_content && change->sha.len == 0);
    return !must_be_new && (change->operation != OPERATION_DELETE || change->set->for_diff);
}

static bool on_source_head(void *context, const struct http_response *response)
{
    struct change *change = context;
    change->read_sha = blob_sha_in(change->set->call->arena, response);
    if (builds_on_source(change) && response->length > 0 && (size_t)response->length <= CHANGES_MAX_BYTES)
        buf_reserve(change->before, (size_t)response->length);
    return true;
}

static bool on_source_data(void *context, struct str bytes)
{
    struct change *change = context;
    buf_add(change->before, bytes);
    change->set->bytes += builds_on_source(change) ? bytes.len : 0;
    change->before_is_partial = builds_on_source(change) ? change->set->bytes > CHANGES_MAX_BYTES
                                                         : change->before->len > most_to_compare(change);
    return !change->before_is_partial;
}

static const char *check_content(const struct change *change)
{
    struct str before = buf_str(change->before);
    if (builds_on_source(change) && change->before_is_partial)
        return too_large;
    /* The forge would store the pointer as the content of a new LFS object. */
    if (builds_on_source(change) && is_lfs_pointer(before))
        return "it is in Git LFS, and the forge does not have its content; use git.";
    bool may_be_in_lfs = change->source->size <= KIB, is_missing = change->read.outcome.status == HTTP_STATUS_NOT_FOUND;
    if (is_missing || (builds_on_source(change) && before.len != change->source->size && !may_be_in_lfs))
        return "the forge sent content that is not the size of the file. Check any proxy in front of it.";
    if (change->has_content && !change->is_base64 && !utf8_valid(utf8_head(before, most_to_compare(change))))
        return "it is not UTF-8, and text would change its encoding. Use edits, or base64 content.";
    return NULL;
}

static struct next start_change(struct call *call);

static struct next apply_edit(struct call *call);

static struct next check_edit(struct call *call)
{
    struct change_set *set = STATE_OF(call, struct change_set);
    const struct change *change = &set->changes[set->editing];
    set->bytes += change->after->len;
    if (set->edit->problem)
        return refuse_change(call, change->source->path,
                             arena_printf(call->arena, "in edits[%zu], %s", set->edit_number, set->edit->problem));
    if (set->bytes > CHANGES_MAX_BYTES)
        return refuse_change(call, change->path, too_large);
    set->next_edit = set->next_edit->next;
    set->edit_number++;
    return then(apply_edit);
}

static struct next apply_edit(struct call *call)
{
    struct change_set *set = STATE_OF(call, struct change_set);
    const struct change *change = &set->changes[set->editing];
    if (!set->next_edit) {
        set->editing++;
        return then(start_change);
    }
    set->bytes -= change->after->len;
    set->edit = call_apply_edit(call, change->after, set->next_edit);
    return then(check_edit);
}

static struct next copy_source(struct call *call)
{
    const struct change_set *set = STATE_OF(call, struct change_set);
    const struct change *change = &set->changes[set->editing];
    buf_add(change->after, str_head(str_skip(buf_str(change->before), change->after->len), CHANGES_SLICE_BYTES));
    return call_yield(call, change->after->len < change->before->len ? copy_source : apply_edit);
}

static struct next start_change(struct call *call)
{
    struct change_set *set = STATE_OF(call, struct change_set);
    if (set->editing == set->count)
        return done();
    const struct change *change = &set->changes[set->editing];
    if (change->read.outcome.error)
        return call_fail_with(call, &change->read.outcome);
    const char *problem = check_content(change);
    if (problem)
        return refuse_change(call, change->source->path, problem);
    if (change->has_content && !guard_redaction(call, buf_str(change->before), buf_str(change->after)))
        return done();
    set->next_edit = json_first(change->edits);
    set->edit_number = 0;
    if (!builds_on_source(change))
        return then(apply_edit);
    /* With room for what the edits add, the copy never has to move. */
    size_t room = change->before->len;
    json_each (edit, change->edits)
        room += json_get_str(edit, "new_text").len;
    buf_reserve(change->after, room);
    return call_yield(call, copy_source);
}

/* Content that is asked for by a branch's name can come from elsewhere: from a later commit, from a tag of that name on
 * Forgejo, or on Gitea from the default branch. */
static bool is_verified(const struct change *change)
{
    enum entry_kind kind = change->source->kind;
    return !needs_source(change) || change->read.outcome.error || kind == ENTRY_ABSENT || kind == ENTRY_DIRECTORY ||
           str_is(str_of(change->read_sha), change->source->sha);
}

static struct next check_entries(struct call *call)
{
    struct change_set *set = STATE_OF(call, struct change_set);
    for (size_t i = 0; i < set->count; i++)
        set->is_unverified |= set->is_by_name && !is_verified(&set->changes[i]);
    if (set->is_unverified)
        return done();
    for (struct change *change = set->changes; change < set->changes + set->count; change++) {
        bool is_new = change->has_content && change->sha.len == 0 && change->target->kind == ENTRY_ABSENT;
        if (change->operation == OPERATION_UNSTATED)
            change->operation = is_new ? OPERATION_CREATE : OPERATION_UPDATE;
        const char *problem = change->operation == OPERATION_CREATE ? NULL : check_source(call->arena, change);
        if (problem)
            return refuse_change(call, change->source->path, problem);
        if (change->operation == OPERATION_CREATE || change->operation == OPERATION_MOVE)
            problem = check_vacant(call->arena, change->target);
        if (problem)
            return refuse_change(call, change->path, problem);
    }
    return call_yield(call, start_change);
}

static void read_source(struct call *worker, void *context, size_t index)
{
    static const struct sink to_edit = {on_source_head, on_source_data, CHANGES_MAX_BYTES},
                             to_compare = {on_source_head, on_source_data};
    const struct change_set *set = context;
    struct change *change = &set->changes[index];
    if (needs_source(change))
        call_fetch_file(worker, set->name, change->source->path.data,
                        (struct request){ENDPOINT_MEDIA_FILE, .sink = builds_on_source(change) ? &to_edit : &to_compare,
                                         .context = change, .optional = true},
                        &change->read);
}

static struct next read_sources(struct call *call)
{
    struct change_set *set = STATE_OF(call, struct change_set);
    if (set->ref) {
        call_find_entries(call, set->ref, set->entries, set->entry_count);
        call_fan_out(call, set->count, FAN_OUT_WIDTH, read_source, set);
    }
    return then(check_entries);
}

void call_work_out_changes(struct call *call, struct change_set *set, const char *commit)
{
    for (struct change *change = set->changes; change < set->changes + set->count; change++) {
        set->bytes -= builds_on_source(change) ? change->before->len : 0;
        change->before->len = 0;
        change->before_is_partial = false;
    }
    set->is_by_name = set->is_unverified = false;
    set->ref = set->name = commit;
    set->call = call_spawn(call, read_sources, set, NULL);
}

void call_try_changes(struct call *call, struct change_set *set, const char *branch, struct outcome *outcome)
{
    set->ref = branch ? branch_ref(call->arena, branch) : "HEAD";
    set->name = branch ? branch : "HEAD";
    set->is_by_name = true;
    set->call = call_spawn(call, read_sources, set, outcome);
}

enum entry_kind change_kind_after(const struct change *change)
{
    if (change->operation == OPERATION_DELETE)
        return ENTRY_ABSENT;
    bool executable =
        change->executable ? str_is(change->executable->text, "true") : change->source->kind == ENTRY_EXECUTABLE;
    return executable ? ENTRY_EXECUTABLE : ENTRY_FILE;
}

bool change_keeps_content(const struct change *change)
{
    return change->operation != OPERATION_CREATE && str_equal(buf_str(change->before), buf_str(change->after));
}

bool change_has_effect(const struct change *change)
{
    return change->operation != OPERATION_UPDATE || change_kind_after(change) != change->source->kind ||
           !change_keeps_content(change);
}

/* The contents route hands paths to git. That takes a leading ":" in an existing file's for pathspec magic and, on
 * Gitea and Forgejo 11, a leading "-" in a written file's for an option. A patch needs a commit to apply to. */
static bool is_misread(const struct change *change)
{
    return (change->source->kind != ENTRY_ABSENT && str_starts(change->source->path, ":")) ||
           (change->set->ref && change->operation != OPERATION_DELETE && str_starts(change->path, "-"));
}

bool changes_need_patch(const struct change_set *set)
{
    for (const struct change *change = set->changes; change < set->changes + set->count; change++)
        if (is_misread(change) ||
            (change->operation != OPERATION_DELETE &&
             (change_kind_after(change) == ENTRY_EXECUTABLE) != (change->source->kind == ENTRY_EXECUTABLE)))
            return true;
    return false;
}
