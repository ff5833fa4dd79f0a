/* list_workflows: each workflow file with its triggers and inputs. */
#include "ops/workflows.h"
#include "base/json_write.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "tools/catalog.h"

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

static void add_workflow(struct buf *out, const struct workflow *workflow)
{
    struct arena arena = {0};
    const char *error;
    const struct json *document = workflow_parse(&arena, workflow, &error);
    size_t start = out->len;
    json_open(out, '{');
    json_put_cstr(out, "workflow", workflow->name);
    json_put_cstr(out, "path", workflow->path);
    json_put_str(out, "name", json_get_str(document, "name"));
    json_put_cstr(out, "unreadable", error);
    if (document)
        json_put_words(out, "on", workflow_events(&arena, document));
    if (workflow_inputs(document)) {
        json_open_at(out, "inputs", '[');
        json_each (input, workflow_inputs(document))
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
        add_workflow(row, &workflows->items[i]);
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
    call_read_workflows(call, workflows->sha, workflows->items, workflows->count);
    return then(answer_list);
}

static struct next find_all(struct call *call)
{
    call_list_workflows(call, arg_cstr(call, param_workflow_ref.name), CALL_STATE(call, struct workflows));
    return then(read_all);
}

static struct next list_workflows(struct call *call)
{
    call_learn_flavour(call);
    return then(find_all);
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
