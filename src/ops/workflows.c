#include "ops/workflows.h"

#include "engine/fan_out.h"
#include "ops/refs.h"
#include "text/yaml_tree.h"

enum { MAX_FOLDERS = 3 };

const struct param param_workflow_ref = {"ref", .description = "Branch or tag; default: the default branch",
                                         .local = true};

struct workflow_lister {
    const char *ref;
    struct workflows *workflows;
    struct rows folders[MAX_FOLDERS];
};

bool is_workflow_name(struct str name)
{
    return str_ends(name, ".yml") || str_ends(name, ".yaml");
}

/* Only the first folder that exists counts. */
static struct next collect(struct call *call)
{
    struct workflow_lister *lister = STATE_OF(call, struct workflow_lister);
    struct workflows *workflows = lister->workflows;
    for (size_t i = 0; i < MAX_FOLDERS && !workflows->folder; i++) {
        const struct json *entries = lister->folders[i].json;
        workflows->folder = json_count(entries) > 0 ? call->forge->dialect->workflow_folders[i] : NULL;
        workflows->items = ARENA_ARRAY(call->arena, struct workflow, json_count(entries) + 1);
        json_each (entry, entries) {
            const char *name = json_get_str(entry, "path").data;
            if (is_workflow_name(str_of(name)) && str_is(json_get_str(entry, "type"), "blob"))
                workflows->items[workflows->count++] =
                    (struct workflow){name, arena_printf(call->arena, "%s/%s", workflows->folder, name)};
        }
    }
    return done();
}

static struct next list_folders(struct call *call)
{
    struct workflow_lister *lister = STATE_OF(call, struct workflow_lister);
    if (lister->ref)
        call_resolve_ref(call, lister->ref, &lister->workflows->sha);
    const char *const *folders = call->forge->dialect->workflow_folders;
    for (size_t i = 0; folders[i]; i++) {
        const char *tree = arena_printf(call->arena, "%s:%s", lister->ref ? lister->ref : "HEAD", folders[i]);
        /* The forge takes any text as long as a SHA for one. */
        if (strlen(tree) == 40 || strlen(tree) == 64)
            tree = arena_printf(call->arena, "%s/", tree);
        call_list(call, &(struct listing){{ENDPOINT_WORKFLOW_FILES, VARS({"tree", tree})}}, &lister->folders[i]);
    }
    return then(collect);
}

void call_list_workflows(struct call *call, const char *ref, struct workflows *workflows)
{
    *workflows = (struct workflows){0};
    call_spawn(call, list_folders, ARENA_MAKE(call->arena, struct workflow_lister, ref, workflows), NULL);
}

struct workflow_reader {
    const char *sha;
    struct workflow *items;
};

static bool keep_text(void *text, struct str bytes)
{
    buf_add(text, bytes);
    return buf_str(text).len <= MAX_WORKFLOW_BYTES;
}

static void read_one(struct call *call, void *context, size_t index)
{
    static const struct sink sink = {.on_data = keep_text};
    const struct workflow_reader *reader = context;
    struct workflow *workflow = &reader->items[index];
    workflow->text = arena_buf(call->arena);
    call_fetch(call,
               &(struct request){ENDPOINT_RAW_FILE, VARS({"path", workflow->path}, {"ref", reader->sha}), .sink = &sink,
                                 .context = workflow->text},
               NULL);
}

void call_read_workflows(struct call *call, const char *sha, struct workflow *items, size_t count)
{
    if (count > MAX_WORKFLOWS)
        call_fail(call, "There are more than %d workflows, which is too many to read.", MAX_WORKFLOWS);
    else
        call_fan_out(call, count, FAN_OUT_WIDTH, read_one, ARENA_MAKE(call->arena, struct workflow_reader, sha, items));
}

const struct json *workflow_parse(struct arena *arena, const struct workflow *workflow, const char **error)
{
    *error = "it is larger than 256 KiB";
    return workflow->text->len > MAX_WORKFLOW_BYTES ? NULL : yaml_tree_parse(arena, buf_str(workflow->text), error);
}

/* "on" is one event, a list of them, or a mapping from each to its settings. */
const char *const *workflow_events(struct arena *arena, const struct json *document)
{
    const struct json *on = json_get(document, "on");
    const char **events = ARENA_ARRAY(arena, const char *, json_count(on) + 2), **next = events;
    if (json_is(on, JSON_STRING))
        *next = on->text.data;
    json_each (event, on)
        *next++ = on->type == JSON_OBJECT ? event->key.data : json_text(event).data;
    return events;
}

const struct json *workflow_inputs(const struct json *document)
{
    const struct json *inputs = json_get(json_get(json_get(document, "on"), "workflow_dispatch"), "inputs");
    return json_is(inputs, JSON_OBJECT) ? inputs : NULL;
}

const char *const *workflow_input_options(struct arena *arena, const struct json *input)
{
    return json_words(arena, json_get(input, "options"));
}

bool workflow_input_is_required(const struct json *input)
{
    return str_is_nocase(json_get_str(input, "required"), "true") && json_get_str(input, "default").len == 0;
}
