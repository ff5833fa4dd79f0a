/* list_workflows: each workflow file with its triggers and inputs. */
#include "ops/workflows.h"
#include "base/json_write.h"
#include "engine/reply.h"
#include "tools/catalog.h"

struct workflow_list {
    struct workflows workflows;
    struct buf **rows; /* one for each */
};

static void add_input(struct arena *arena, struct buf *out, const struct json *input)
{
    json_open(out, '{');
    json_put_str(out, "name", input->key);
    for (const char *const *key = WORDS("type", "description", "default"); *key; key++)
        json_put_str(out, *key, json_get_str(input, *key));
    json_put_flag(out, "required", workflow_input_is_required(input));
    if (json_count(json_get(input, "options")) > 0)
        json_put_words(out, "options", workflow_input_options(arena, input));
    json_close(out, '}');
}

static void write_row(struct arena *arena, void *list, size_t index, const struct workflow *workflow)
{
    const struct json *document = workflow->document;
    struct buf *out = ((struct workflow_list *)list)->rows[index];
    json_open(out, '{');
    json_put_cstr(out, "workflow", workflow->name);
    json_put_cstr(out, "path", workflow->path);
    json_put_str(out, "name", json_get_str(document, "name"));
    json_put_cstr(out, "unreadable", workflow->error);
    if (document)
        json_put_words(out, "on", workflow_events(arena, document));
    if (workflow_inputs(document)) {
        json_open_at(out, "inputs", '[');
        json_each (input, workflow_inputs(document))
            if (out->len < MAX_WORKFLOW_BYTES)
                add_input(arena, out, input);
        json_close(out, ']');
    }
    json_close(out, '}');
    buf_add_char(out, '\n');
}

static struct next answer_list(struct call *call)
{
    const struct workflow_list *list = STATE_OF(call, struct workflow_list);
    struct buf *rows = arena_buf(call->arena);
    for (size_t i = 0; i < list->workflows.count; i++)
        buf_add(rows, buf_str(list->rows[i]));
    reply_open(call);
    return reply_page_of(call, buf_str(rows));
}

static struct next read_all(struct call *call)
{
    struct workflow_list *list = STATE_OF(call, struct workflow_list);
    list->rows = ARENA_ARRAY(call->arena, struct buf *, list->workflows.count + 1);
    for (size_t i = 0; i < list->workflows.count; i++)
        list->rows[i] = arena_buf(call->arena);
    call_visit_workflows(call, &list->workflows, write_row, list);
    return then(answer_list);
}

static struct next list_workflows(struct call *call)
{
    call_list_workflows(call, arg_cstr(call, param_workflow_ref.name),
                        &CALL_STATE(call, struct workflow_list)->workflows);
    return then(read_all);
}

static const struct tool tools[] = {
    {
        .name = "list_workflows",
        .summary = "List the Actions workflows, with their triggers and the inputs that dispatch_workflow takes.",
        .keywords = "actions ci definitions yaml available pipelines defined",
        .optional = PARAMS(&param_workflow_ref),
        .endpoint = ENDPOINT_RAW_FILE,
        .paged = true,
        .start = list_workflows,
    },
};

const struct tool_group tools_workflows = TOOL_GROUP("ci", tools);
