#include <stdio.h>

#include "base/log.h"
#include "base/suggest.h"
#include "cli/cli.h"
#include "engine/invocation.h"
#include "engine/params.h"
#include "engine/policy.h"
#include "mcp/server.h"

struct shell_call {
    struct engine *engine;
    enum exit_code code;
};

static void on_reply(void *context, const struct reply *reply)
{
    struct shell_call *call = context;
    call->code = reply->is_error ? EXIT_FAILED : EXIT_OK;
    if (reply->is_error)
        (void)fprintf(stderr, "%.*s\n", STR_ARG(buf_str(&reply->head)));
    else
        cli_print(buf_str(&reply->head));
    if (reply->body.len > 0)
        (void)fwrite(reply->body.data, 1, reply->body.len, stdout);
    engine_release(call->engine);
}

static void on_progress(void *context, const char *message)
{
    (void)context;
    log_info("%s", message);
}

static struct json *read_json_arguments(struct arena *arena, const char *text)
{
    struct buf *input = arena_buf(arena);
    bool piped = strcmp(text, "-") == 0;
    for (size_t got = piped; got > 0 && input->len <= MCP_MAX_MESSAGE; input->len += got)
        got = fread(buf_reserve(input, 64 * KIB), 1, 64 * KIB, stdin);
    struct json_error error = {input->len > MCP_MAX_MESSAGE ? "it is larger than 16 MiB"
                                                            : "it is another kind of value"};
    struct json *arguments = input->len > MCP_MAX_MESSAGE
                                 ? NULL
                                 : json_parse(arena, str_without_bom(piped ? buf_str(input) : str_of(text)), &error);
    if (json_is(arguments, JSON_OBJECT))
        return arguments;
    cli_usage_error("--args must be a JSON object: %s.", error.cause);
    return NULL;
}

/* Values stay strings, which the engine reads by each parameter's type. A list's key may repeat. */
static bool add_pair(struct arena *arena, const struct tool *tool, struct json *arguments, struct str pair)
{
    if (!str_contains(pair, "=")) {
        cli_usage_error("%s is not of the form KEY=VALUE.", quoted(arena, pair));
        return false;
    }
    const char *key = arena_cstr(arena, str_cut(&pair, '='));
    struct json *value = json_new_str(arena, pair), *earlier = json_get(arguments, key);
    if (!earlier) {
        json_set(arguments, key, value);
        return true;
    }
    struct signature signature;
    tool_signature(tool, &signature);
    const struct param *param = signature_find(&signature, str_of(key));
    if (!param || !param->list) {
        cli_usage_error("%s is given twice.", quoted(arena, str_of(key)));
        return false;
    }
    struct json *list = earlier;
    if (earlier->type != JSON_ARRAY) {
        list = json_new(arena, JSON_ARRAY);
        json_set(arguments, key, list);
        json_append(list, earlier);
    }
    json_append(list, value);
    return true;
}

static struct json *read_arguments(struct command_line *command_line, const struct tool *tool)
{
    const char *json = cli_option(command_line, "args");
    struct json *arguments = read_json_arguments(&command_line->arena, json ? json : "{}");
    for (int i = 1; arguments && i < command_line->operand_count; i++)
        if (!add_pair(&command_line->arena, tool, arguments, str_of(command_line->operands[i])))
            return NULL;
    return arguments;
}

static enum exit_code run(struct command_line *command_line)
{
    if (command_line->operand_count == 0)
        return cli_usage_error("call needs a tool's name; the tools command lists them.");
    struct shell_call call = {cli_engine(command_line), EXIT_USAGE};
    if (!call.engine)
        return EXIT_USAGE;
    struct str name = str_of(command_line->operands[0]);
    const struct tool *tool = engine_tool(call.engine, name);
    const struct json *arguments = tool ? read_arguments(command_line, tool) : NULL;
    if (!tool)
        log_error("%s", policy_unknown_tool(&command_line->arena, call.engine, &caller_operator, name));
    if (arguments)
        invocation_start(&(struct invocation_request){call.engine, &caller_operator, tool, arguments},
                         &(struct invocation_observer){on_reply, on_progress, &call});
    else
        engine_release(call.engine);
    loop_run();
    return call.code;
}

static const struct cli_option options[] = {
    {"args", "JSON", "the arguments as a JSON object; - reads it from standard input"},
    {0},
};

const struct command command_call = {"call", "TOOL [KEY=VALUE...]", "make one tool call", options, run};
