#include "mcp/completion.h"

#include "base/json_write.h"
#include "mcp/run.h"

bool variable_accepts(const struct variable *variable, struct str value)
{
    if (words_find(variable->words, value) >= 0)
        return true;
    int64_t number;
    if (variable->type == VARIABLE_PULL)
        return str_to_int(value, &number) && number > 0;
    return variable->type == VARIABLE_NAME && value.len > 0 && str_is_word(value, "-_./");
}

static const struct variable *variable_asked(const struct mcp_request *request)
{
    const struct json *reference = json_get(request->params, "ref");
    struct str name = json_get_str(json_get(request->params, "argument"), "name");
    return str_is(json_get_str(reference, "type"), "ref/prompt")
               ? prompt_variable(json_get_str(reference, "name"), name)
               : template_variable(json_get_str(reference, "uri"), name);
}

static void offer(const struct mcp_request *request, struct buf *out, struct str value)
{
    struct str typed = json_get_str(json_get(request->params, "argument"), "value");
    if (str_equal_nocase(str_head(value, typed.len), typed))
        json_add_str(out, value);
}

/* What cannot be completed is no error: the user can still type it. */
static void answer(struct mcp_request *request, const struct json *pulls)
{
    const struct variable *variable = variable_asked(request);
    struct buf *out = mcp_result_open(request);
    json_open_at(out, "completion", '{');
    json_open_at(out, "values", '[');
    for (const char *const *word = variable ? variable->words : NULL; word && *word; word++)
        offer(request, out, str_of(*word));
    json_each (pull, json_get(pulls, "items"))
        offer(request, out, json_get_str(pull, "number"));
    json_close(out, ']');
    json_put_flag(out, "hasMore", json_get(pulls, "next_page") != NULL);
    json_close(out, '}');
    mcp_result_close(request);
}

static void on_pulls(void *context, const struct reply *reply)
{
    struct mcp_request *request = context;
    answer(request, reply->is_error ? NULL : json_parse(request->arena, buf_str(&reply->head), NULL));
}

void completion_complete(struct mcp_request *request)
{
    struct engine *engine = request->server->engine;
    const struct variable *variable = variable_asked(request);
    if (!variable || variable->type != VARIABLE_PULL) {
        answer(request, NULL);
        return;
    }
    struct json *arguments = json_new(request->arena, JSON_OBJECT);
    const struct json *repo = json_get(json_get(json_get(request->params, "context"), "arguments"), "repo");
    if (repo)
        json_set(arguments, "repo", json_copy(request->arena, repo));
    mcp_run_tool(request, engine_tool(engine, STR("list_pull_requests")), arguments,
                 (struct invocation_observer){on_pulls});
}
