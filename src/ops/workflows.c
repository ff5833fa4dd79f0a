#include "ops/workflows.h"

#include "base/yaml_tree.h"
#include "engine/fan_out.h"
#include "engine/flavour.h"
#include "ops/refs.h"
#include "ops/trees.h"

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
    if (lister->ref && !lister->workflows->sha)
        call_resolve_ref(call, lister->ref, &lister->workflows->sha);
    const char *const *folders = call->forge->dialect->workflow_folders;
    const char *ref = lister->ref ? lister->ref : "HEAD";
    for (size_t i = 0; folders[i]; i++)
        call_list(call, &(struct listing){tree_request(call, ENDPOINT_WORKFLOW_FILES, ref, str_of(folders[i]))},
                  &lister->folders[i]);
    return then(collect);
}

void call_list_workflows(struct call *call, const char *ref, struct workflows *workflows)
{
    call_learn_flavour(
        call_spawn(call, list_folders, ARENA_MAKE(call->arena, struct workflow_lister, ref, workflows), NULL));
}

struct workflow_reader {
    const char *sha;
    struct workflow *workflow;
    struct buf *text;
};

static bool keep_text(void *text, struct str bytes)
{
    buf_add(text, bytes);
    return buf_str(text).len <= MAX_WORKFLOW_BYTES;
}

static struct next parse(struct call *call)
{
    const struct workflow_reader *reader = STATE_OF(call, struct workflow_reader);
    struct workflow *workflow = reader->workflow;
    struct json_error error = {"it is larger than 256 KiB"};
    if (reader->text->len <= MAX_WORKFLOW_BYTES)
        workflow->document = yaml_tree_parse(call->arena, buf_str(reader->text), &error);
    workflow->error =
        error.offset ? arena_printf(call->arena, "%s (line %zu)", error.cause, error.offset) : error.cause;
    if (!workflow->document && !workflow->error)
        workflow->error = "it is empty";
    return done();
}

/* Many files may arrive in one turn of the loop. */
static struct next parse_in_turn(struct call *call)
{
    return call_yield(call, parse);
}

static struct next fetch_text(struct call *call)
{
    static const struct sink sink = {.on_data = keep_text};
    const struct workflow_reader *reader = STATE_OF(call, struct workflow_reader);
    call_fetch(call,
               &(struct request){ENDPOINT_RAW_FILE, VARS({"path", reader->workflow->path}, {"ref", reader->sha}),
                                 .sink = &sink, .context = reader->text},
               NULL);
    return then(parse_in_turn);
}

void call_read_workflow(struct call *call, const char *sha, struct workflow *workflow)
{
    call_spawn(call, fetch_text, ARENA_MAKE(call->arena, struct workflow_reader, sha, workflow, arena_buf(call->arena)),
               NULL);
}

struct visit {
    const struct workflows *workflows;
    workflow_visitor *visitor;
    void *context;
    size_t index;
    struct workflow workflow; /* a copy, since its document does not outlast the visit */
};

static struct next call_visitor(struct call *call)
{
    const struct visit *visit = STATE_OF(call, struct visit);
    visit->visitor(call->arena, visit->context, visit->index, &visit->workflow);
    return done();
}

static struct next read_for_visit(struct call *call)
{
    struct visit *visit = STATE_OF(call, struct visit);
    visit->workflow = visit->workflows->items[visit->index];
    call_read_workflow(call, visit->workflows->sha, &visit->workflow);
    return then(call_visitor);
}

static void start_visit(struct call *call, void *context, size_t index)
{
    const struct visit *all = context;
    call_round(call, read_for_visit,
               ARENA_MAKE(call->arena, struct visit, all->workflows, all->visitor, all->context, index), NULL);
}

void call_visit_workflows(struct call *call, const struct workflows *workflows, workflow_visitor *visitor,
                          void *context)
{
    if (workflows->count > MAX_WORKFLOWS)
        call_fail(call, "There are more than %d workflows, which is too many to read.", MAX_WORKFLOWS);
    else
        call_fan_out(call, workflows->count, FAN_OUT_WIDTH, start_visit,
                     ARENA_MAKE(call->arena, struct visit, workflows, visitor, context));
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
