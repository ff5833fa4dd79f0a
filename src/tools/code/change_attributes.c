#include "tools/code/change_attributes.h"

#include "engine/fan_out.h"
#include "text/attributes.h"

#define MAX_RULES_BYTES (256 * KIB)

/* The .gitattributes file of one directory, as the commit will leave it. */
struct rules {
    struct call *call;
    struct str directory, path;
    struct buf *text;
};

struct application {
    struct change_set *set;
    const char *commit;
    bool as_patch;
    struct buf *rules; /* an array of struct rules */
    size_t applied;
};

static size_t rules_count(const struct application *application)
{
    return application->rules->len / sizeof(struct rules);
}

static struct rules *rules_of(const struct application *application, struct str directory)
{
    struct rules *all = (void *)application->rules->data;
    for (size_t i = 0; i < rules_count(application); i++)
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
    attributes_apply(attributes, buf_str(rules_of(application, directory)->text),
                     buf_str(rules_of(application, STR(""))->text),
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
                             "\"executable\". Make two commits.");
    if (change->has_content || change->edits)
        change->was_normalized =
            attributes_normalize(&attributes, change->after, str_contains(buf_str(change->before), "\r\n"));
    return call_yield(call, apply_next);
}

static bool on_rules(void *context, struct str bytes)
{
    const struct rules *rules = context;
    buf_add(rules->text, bytes);
    if (rules->text->len > MAX_RULES_BYTES)
        refuse_change(rules->call, rules->path, "it is over 256 KiB, and says how these files are stored; use git.");
    return rules->text->len <= MAX_RULES_BYTES;
}

static void read_rules(struct call *worker, void *context, size_t index)
{
    static const struct sink sink = {.on_data = on_rules};
    const struct application *application = context;
    struct rules *rules = (struct rules *)(void *)application->rules->data + index;
    for (size_t i = 0; i < application->set->count; i++) {
        const struct change *change = &application->set->changes[i];
        if (str_equal(change->path, rules->path))
            rules->text = change->after;
        if (str_equal(change->path, rules->path) || str_equal(change->source->path, rules->path))
            return;
    }
    if (application->commit)
        call_fetch(worker,
                   &(struct request){ENDPOINT_RAW_FILE, VARS({"path", rules->path.data}, {"ref", application->commit}),
                                     .sink = &sink, .context = rules, .tolerate = HTTP_STATUS_NOT_FOUND},
                   NULL);
}

static void add_directory(struct call *call, struct application *application, struct str directory)
{
    if (rules_of(application, directory))
        return;
    const char *path = arena_printf(call->arena, "%.*s%s.gitattributes", STR_ARG(directory), directory.len ? "/" : "");
    struct rules rules = {call, directory, str_of(path), arena_buf(call->arena)};
    buf_add(application->rules, (struct str){(const char *)&rules, sizeof rules});
    add_directory(call, application, path_directory(directory));
}

static struct next read_all_rules(struct call *call)
{
    struct application *application = STATE_OF(call, struct application);
    for (size_t i = 0; i < application->set->count; i++)
        if (needs_attributes(application, &application->set->changes[i]))
            add_directory(call, application, path_directory(application->set->changes[i].path));
    call_fan_out(call, rules_count(application), FAN_OUT_WIDTH, read_rules, application);
    return rules_count(application) > 0 ? then(apply_next) : done();
}

void call_apply_attributes(struct call *call, struct change_set *set, const char *commit)
{
    call_spawn(
        call, read_all_rules,
        ARENA_MAKE(call->arena, struct application, set, commit, changes_need_patch(set), arena_buf(call->arena)),
        NULL);
}
