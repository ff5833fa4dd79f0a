/* list_workflows and dispatch_workflow. Both read the workflows' files: Forgejo has no route that lists them, and
 * neither forge checks the inputs of a dispatch. */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/fan_out.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "forge/quirks.h"
#include "ops/refs.h"
#include "text/yaml_tree.h"
#include "tools/catalog.h"

enum { MAX_FOLDERS = 3, MAX_WORKFLOWS = 200, RUNS_AROUND_DISPATCH = 10 };
#define MAX_WORKFLOW_BYTES (256 * KIB)

static bool is_workflow_name(struct str name)
{
    return str_ends(name, ".yml") || str_ends(name, ".yaml");
}

static const char *check_workflow(struct arena *arena, struct str *text)
{
    (void)arena;
    if (str_take_prefix(text, ".forgejo/") || str_take_prefix(text, ".gitea/") || str_take_prefix(text, ".github/"))
        str_take_prefix(text, "workflows/");
    return is_workflow_name(*text) ? NULL : "a workflow's file name, such as ci.yml";
}

static const struct param param_workflow = {"workflow", .description = "File name, such as ci.yml",
                                            .check = check_workflow};
static const struct param param_workflow_ref = {"ref", .description = "Branch or tag; default: the default branch",
                                                .local = true};
static const struct param param_inputs = {"inputs", PARAM_OBJECT};

struct workflow {
    const char *name; /* its path below the folder */
    struct buf *text;
};

struct workflows {
    const char *sha; /* NULL for the default branch */
    struct rows folders[MAX_FOLDERS];
    const char *folder; /* the one that counts, or NULL */
    struct workflow *items;
    size_t count;

    /* For a dispatch. */
    const struct workflow *chosen;
    struct response repository, started;
    struct rows runs;
    int64_t newest_run;
};

static void list_folders(struct call *call)
{
    struct workflows *workflows = STATE_OF(call, struct workflows);
    const char *ref = arg_cstr(call, param_workflow_ref.name);
    if (ref)
        call_resolve_ref(call, ref, &workflows->sha);
    for (size_t i = 0; call->forge->dialect->workflow_folders[i]; i++) {
        const char *tree =
            arena_printf(call->arena, "%s:%s", ref ? ref : "HEAD", call->forge->dialect->workflow_folders[i]);
        /* The forge takes any text as long as a SHA for one. */
        if (strlen(tree) == 40 || strlen(tree) == 64)
            tree = arena_printf(call->arena, "%s/", tree);
        call_list(call, &(struct listing){{ENDPOINT_WORKFLOW_FILES, VARS({"tree", tree})}}, &workflows->folders[i]);
    }
}

/* Only the first folder that exists counts. */
static void collect_workflows(struct call *call)
{
    struct workflows *workflows = STATE_OF(call, struct workflows);
    for (size_t i = 0; i < MAX_FOLDERS && !workflows->folder; i++) {
        const struct json *entries = workflows->folders[i].json;
        workflows->folder = json_count(entries) > 0 ? call->forge->dialect->workflow_folders[i] : NULL;
        workflows->items = ARENA_ARRAY(call->arena, struct workflow, json_count(entries) + 1);
        json_each (entry, entries)
            if (is_workflow_name(json_get_str(entry, "path")) && str_is(json_get_str(entry, "type"), "blob"))
                workflows->items[workflows->count++].name = json_get_cstr(entry, "path");
    }
}

static bool keep_text(void *text, struct str bytes)
{
    buf_add(text, bytes);
    return buf_str(text).len <= MAX_WORKFLOW_BYTES;
}

static void read_workflow(struct call *call, void *context, size_t index)
{
    static const struct sink sink = {.on_data = keep_text};
    const struct workflows *workflows = context;
    struct workflow *workflow = &workflows->items[index];
    const char *path = arena_printf(call->arena, "%s/%s", workflows->folder, workflow->name);
    workflow->text = arena_buf(call->arena);
    call_fetch(call,
               &(struct request){ENDPOINT_RAW_FILE, VARS({"path", path}, {"ref", workflows->sha}), .sink = &sink,
                                 .context = workflow->text},
               NULL);
}

static const struct json *parse_workflow(struct arena *arena, const struct workflow *workflow, const char **error)
{
    *error = "it is larger than 256 KiB";
    return workflow->text->len > MAX_WORKFLOW_BYTES ? NULL : yaml_tree_parse(arena, buf_str(workflow->text), error);
}

/* "on" is one event, a list of them, or a mapping from each to its settings. */
static const char *const *events_of(struct arena *arena, const struct json *document)
{
    const struct json *on = json_get(document, "on");
    const char **events = ARENA_ARRAY(arena, const char *, json_count(on) + 2), **next = events;
    if (json_is(on, JSON_STRING))
        *next = on->text.data;
    json_each (event, on)
        *next++ = on->type == JSON_OBJECT ? event->key.data : json_text(event).data;
    return events;
}

static const struct json *inputs_of(const struct json *document)
{
    const struct json *inputs = json_get(json_get(json_get(document, "on"), "workflow_dispatch"), "inputs");
    return json_is(inputs, JSON_OBJECT) ? inputs : NULL;
}

static const char *const *options_of(struct arena *arena, const struct json *input)
{
    const char **options = ARENA_ARRAY(arena, const char *, json_count(json_get(input, "options")) + 1),
               **next = options;
    json_each (option, json_get(input, "options"))
        *next++ = json_text(option).data;
    return options;
}

static bool is_required(const struct json *input)
{
    return str_is_nocase(json_get_str(input, "required"), "true") && json_get_str(input, "default").len == 0;
}

static void add_input(struct arena *arena, struct buf *out, const struct json *input)
{
    json_open(out, '{');
    json_put_str(out, "name", input->key);
    for (const char *const *key = WORDS("type", "description", "default"); *key; key++)
        json_put_str(out, *key, json_get_str(input, *key));
    json_put_flag(out, "required", is_required(input));
    if (json_count(json_get(input, "options")) > 0)
        json_put_words(out, "options", options_of(arena, input));
    json_close(out, '}');
}

static void add_workflow(struct buf *out, const struct workflows *workflows, const struct workflow *workflow)
{
    struct arena arena = {0};
    const char *error;
    const struct json *document = parse_workflow(&arena, workflow, &error);
    size_t start = out->len;
    json_open(out, '{');
    json_put_cstr(out, "workflow", workflow->name);
    json_put_cstr(out, "path", arena_printf(&arena, "%s/%s", workflows->folder, workflow->name));
    json_put_str(out, "name", json_get_str(document, "name"));
    json_put_cstr(out, "unreadable", error);
    if (document)
        json_put_words(out, "on", events_of(&arena, document));
    if (inputs_of(document)) {
        json_open_at(out, "inputs", '[');
        json_each (input, inputs_of(document))
            if (out->len - start < MAX_WORKFLOW_BYTES)
                add_input(&arena, out, input);
        json_close(out, ']');
    }
    json_close(out, '}');
    arena_free(&arena);
}

static struct next answer_list(struct call *call)
{
    const struct workflows *workflows = STATE_OF(call, struct workflows);
    struct buf *rows = arena_buf(call->arena), *row = arena_buf(call->arena);
    for (size_t i = 0; i < workflows->count; i++) {
        row->len = 0;
        add_workflow(row, workflows, &workflows->items[i]);
        buf_add(rows, buf_str(row));
        buf_add_char(rows, '\n');
    }
    reply_open(call);
    reply_add_page_of(call, buf_str(rows));
    return reply_close(call);
}

static struct next read_all(struct call *call)
{
    struct workflows *workflows = STATE_OF(call, struct workflows);
    collect_workflows(call);
    if (workflows->count > MAX_WORKFLOWS)
        return call_fail(call, "%s has more than %d workflows. Use list_directory.", workflows->folder, MAX_WORKFLOWS);
    call_fan_out(call, workflows->count, FAN_OUT_WIDTH, read_workflow, workflows);
    return then(answer_list);
}

static struct next find_all(struct call *call)
{
    list_folders(call);
    return then(read_all);
}

static struct next list_workflows(struct call *call)
{
    CALL_STATE(call, struct workflows);
    call_learn_flavour(call);
    return then(find_all);
}

/* Gitea does not say which run a dispatch started, so the runs before and after it are compared. */
static void read_dispatched_runs(struct call *call)
{
    if (!forge_endpoint(call->forge, ENDPOINT_DISPATCH)->view)
        call_list(call,
                  &(struct listing){{ENDPOINT_RUNS, VARS({"event", "workflow_dispatch"}), .optional = true},
                                    .take = RUNS_AROUND_DISPATCH},
                  &STATE_OF(call, struct workflows)->runs);
}

static struct next answer_dispatch(struct call *call)
{
    const struct workflows *workflows = STATE_OF(call, struct workflows);
    const char *ref = arg_cstr(call, param_workflow_ref.name);
    const struct json *started = NULL;
    size_t count = 0;
    json_each (run, workflows->runs.json) {
        if (json_get_int(run, "id") > workflows->newest_run &&
            str_is(json_get_str(run, "workflow"), workflows->chosen->name)) {
            started = run;
            count++;
        }
    }
    struct buf *out = reply_open(call);
    json_put_bool(out, "ok", true);
    json_put_cstr(out, "ref", ref ? ref : json_get_cstr(workflows->repository.json, "default_branch"));
    if (workflows->started.json) {
        json_add_members(out, workflows->started.json);
    } else if (count == 1) {
        json_put(out, "run_id", json_get(started, "id"));
        json_put(out, "run_number", json_get(started, "run_number"));
    } else if (workflows->runs.outcome.error) {
        json_put_cstr(out, "note",
                      arena_printf(call->arena, "It was started; do not repeat it. Its run could not be looked up: %s",
                                   workflows->runs.outcome.error));
    }
    return reply_close(call);
}

static struct next find_dispatched(struct call *call)
{
    if (STATE_OF(call, struct workflows)->runs.json)
        read_dispatched_runs(call);
    return then(answer_dispatch);
}

/* The forges take only strings, and drop an input that the workflow does not have. Returns what is wrong, or NULL. */
static const char *add_input_value(struct call *call, struct buf *body, const struct json *inputs,
                                   const struct json *given)
{
    const struct json *input = json_get(inputs, given->key.data);
    struct str type = json_get_str(input, "type"), value = given->text;
    if (!input) {
        struct suggestion suggestion = {.given = given->key};
        json_each (each, inputs)
            suggest_offer(&suggestion, each->key);
        return arena_printf(call->arena, "is not one of the workflow's.%s", suggest_sentence(call->arena, &suggestion));
    }
    if (given->type == JSON_ARRAY || given->type == JSON_OBJECT)
        return "must be a string, number or boolean.";
    if (str_is(type, "choice") && !words_contain(options_of(call->arena, input), value.data))
        return arena_printf(call->arena, "must be one of %s.",
                            words_joined(call->arena, options_of(call->arena, input)));
    if (str_is(type, "boolean")) {
        bool is_true = str_is_nocase(value, "true");
        if (!is_true && !str_is_nocase(value, "false"))
            return "must be true or false.";
        value = str_of(!is_true ? "false" : forge_has_quirk(call->forge, QUIRK_TRUE_INPUT_IS_ON) ? "on" : "true");
    }
    json_key_escaped(body, given->key);
    json_add_str(body, value);
    return NULL;
}

static bool is_given(const struct json *value)
{
    return value && value->type != JSON_NULL && (value->type != JSON_STRING || value->text.len > 0);
}

static struct next send_dispatch(struct call *call)
{
    struct workflows *workflows = STATE_OF(call, struct workflows);
    const char *error, *name = quoted(call->arena, str_of(workflows->chosen->name));
    const char *ref = arg_cstr(call, param_workflow_ref.name);
    const struct json *document = parse_workflow(call->arena, workflows->chosen, &error),
                      *given = arg(call, param_inputs.name);
    if (!document)
        return call_fail(call, "The workflow %s cannot be read: %s. Nothing was started.", name, error);
    /* Forgejo would run it all the same. */
    if (!words_contain(events_of(call->arena, document), "workflow_dispatch"))
        return call_fail(call, "The workflow %s has no workflow_dispatch trigger. Nothing was started.", name);
    json_each (input, inputs_of(document))
        if (is_required(input) && !is_given(json_get(given, input->key.data)))
            return call_fail(call, "The workflow %s needs the input %s. Nothing was started.", name,
                             quoted(call->arena, input->key));
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    /* Forgejo would take a tag that has the default branch's name. */
    json_put_cstr(body, "ref",
                  ref ? ref
                      : arena_printf(call->arena, "refs/heads/%s",
                                     json_get_str(workflows->repository.json, "default_branch").data));
    json_open_at(body, "inputs", '{');
    json_each (value, given)
        if (is_given(value) && (error = add_input_value(call, body, inputs_of(document), value)))
            return call_fail(call, "The input %s %s Nothing was started.", quoted(call->arena, value->key), error);
    json_close(body, '}');
    json_close(body, '}');
    workflows->newest_run = json_get_int(json_first(workflows->runs.json), "id");
    call_fetch(call, &(struct request){ENDPOINT_DISPATCH, .body = buf_str(body)}, &workflows->started);
    return then(find_dispatched);
}

static struct next read_chosen(struct call *call)
{
    struct workflows *workflows = STATE_OF(call, struct workflows);
    struct suggestion suggestion = {.given = arg_str(call, param_workflow.name)};
    collect_workflows(call);
    for (size_t i = 0; i < workflows->count; i++) {
        if (str_is(suggestion.given, workflows->items[i].name)) {
            workflows->chosen = &workflows->items[i];
            read_workflow(call, workflows, i);
            read_dispatched_runs(call);
            return then(send_dispatch);
        }
        suggest_offer(&suggestion, str_of(workflows->items[i].name));
    }
    return call_fail(call, "There is no workflow %s in %s at that ref.%s See list_workflows. Nothing was started.",
                     quoted(call->arena, suggestion.given),
                     workflows->folder ? workflows->folder : call_repository(call),
                     suggest_sentence(call->arena, &suggestion));
}

static struct next find_chosen(struct call *call)
{
    if (!require_endpoint(call, ENDPOINT_DISPATCH))
        return done();
    if (!arg(call, param_workflow_ref.name))
        call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &STATE_OF(call, struct workflows)->repository);
    list_folders(call);
    return then(read_chosen);
}

static struct next dispatch(struct call *call)
{
    CALL_STATE(call, struct workflows);
    call_learn_flavour(call);
    return then(find_chosen);
}

static const struct tool tools[] = {
    {
        .name = "list_workflows",
        .summary = "List the Actions workflows, with their triggers and the inputs that dispatch_workflow takes.",
        .optional = PARAMS(&param_workflow_ref),
        .endpoint = ENDPOINT_RAW_FILE,
        .paged = true,
        .start = list_workflows,
    },
    {
        .name = "dispatch_workflow",
        .summary = "Start an Actions workflow that has a workflow_dispatch trigger. Follow it with build_watch.",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_workflow),
        .optional = PARAMS(&param_workflow_ref, &param_inputs),
        .endpoint = ENDPOINT_DISPATCH,
        .start = dispatch,
    },
};

const struct tool_group tools_workflows = TOOL_GROUP("ci", tools);
