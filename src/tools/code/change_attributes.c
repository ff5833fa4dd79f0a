#include "tools/code/change_attributes.h"

#include "base/array.h"
#include "engine/fan_out.h"
#include "ops/files.h"
#include "text/attributes.h"

#define MAX_RULES_BYTES (256 * KIB)

/* The .gitattributes file of one directory, as the commit will leave it. */
struct rules {
    struct str directory;
    struct file_text file;
};

struct application {
    struct change_set *set;
    const char *commit;
    bool as_patch;
    struct buf *rules; /* an array of struct rules */
    size_t applied;
};

static struct rules *rules_of(const struct application *application, struct str directory)
{
    struct rules *all = ARRAY_ITEMS(application->rules, struct rules);
    for (size_t i = 0; i < ARRAY_COUNT(application->rules, struct rules); i++)
        if (str_equal(all[i].directory, directory))
            return &all[i];
    return NULL;
}

/* A file that is only moved keeps its blob, as with `git mv`. */
static bool needs_attributes(const struct application *application, const struct change *change)
{
    if (application->as_patch)
        return change->operation != OPERATION_DELETE;
    return (change->has_content || change->edits) && str_contains(buf_str(change->after), "\r\n");
}

static void gather_attributes(const struct application *application, struct str directory, struct str path,
                              struct attributes *attributes)
{
    if (directory.len > 0)
        gather_attributes(application, path_directory(directory), path, attributes);
    attributes_apply(attributes, buf_str(rules_of(application, directory)->file.text),
                     buf_str(rules_of(application, STR(""))->file.text),
                     str_skip(path, directory.len + (directory.len > 0)));
}

static struct next apply_next(struct call *call)
{
    struct application *application = STATE_OF(call, struct application);
    if (application->applied == application->set->count)
        return done();
    struct change *change = &application->set->changes[application->applied++];
    if (!needs_attributes(application, change))
        return then(apply_next);
    struct attributes attributes = {0};
    gather_attributes(application, path_directory(change->path), change->path, &attributes);
    if (application->as_patch && attributes.in_lfs && !change_keeps_content(change))
        return refuse_change(call, change->path,
                             "it belongs in Git LFS, which the forge cannot write in a commit that also changes "
                             "\"executable\", or a file whose path starts with \":\" or \"-\". Make two commits.");
    if (change->has_content || change->edits)
        change->was_normalized =
            attributes_normalize(&attributes, change->after, str_contains(buf_str(change->before), "\r\n"));
    return call_yield(call, apply_next);
}

static struct next check_size(struct call *call)
{
    const struct file_text *file = STATE_OF(call, struct file_text);
    return file->text->len > MAX_RULES_BYTES
               ? refuse_change(call, str_of(file->path),
                               "it is over 256 KiB, and says how these files are stored; use git.")
               : done();
}

static struct next fetch_rules(struct call *call)
{
    call_read_file(call, STATE_OF(call, struct file_text));
    return then(check_size);
}

static void read_rules(struct call *worker, void *context, size_t index)
{
    const struct application *application = context;
    struct file_text *file = &ARRAY_ITEMS(application->rules, struct rules)[index].file;
    for (size_t i = 0; i < application->set->count; i++) {
        const struct change *change = &application->set->changes[i];
        if (str_is(change->path, file->path))
            file->text = change->after;
        if (str_is(change->path, file->path) || str_is(change->source->path, file->path))
            return;
    }
    if (file->commit)
        call_spawn(worker, fetch_rules, file, NULL);
}

static void add_directory(struct call *call, struct application *application, struct str directory)
{
    if (rules_of(application, directory))
        return;
    const char *path = arena_printf(call->arena, "%.*s%s.gitattributes", STR_ARG(directory), directory.len ? "/" : "");
    ARRAY_PUSH(application->rules, struct rules, directory,
               {application->commit, path, MAX_RULES_BYTES, .text = arena_buf(call->arena)});
    add_directory(call, application, path_directory(directory));
}

static struct next read_all_rules(struct call *call)
{
    struct application *application = STATE_OF(call, struct application);
    for (size_t i = 0; i < application->set->count; i++)
        if (needs_attributes(application, &application->set->changes[i]))
            add_directory(call, application, path_directory(application->set->changes[i].path));
    call_fan_out(call, ARRAY_COUNT(application->rules, struct rules), FAN_OUT_WIDTH, read_rules, application);
    return ARRAY_COUNT(application->rules, struct rules) > 0 ? then(apply_next) : done();
}

void call_apply_attributes(struct call *call, struct change_set *set, const char *commit)
{
    call_spawn(
        call, read_all_rules,
        ARENA_MAKE(call->arena, struct application, set, commit, changes_need_patch(set), arena_buf(call->arena)),
        NULL);
}
