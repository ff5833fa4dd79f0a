/* dispatch_workflow. Neither forge checks a dispatch against its workflow, so that is done here.
 *
 *  the ref and its workflows --> the chosen file, and the latest runs --> check the inputs, and send --> find the run
 */
#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/flavour.h"
#include "engine/refusal.h"
#include "engine/reply.h"
#include "forge/handles.h"
#include "forge/quirks.h"
#include "ops/refs.h"
#include "ops/workflows.h"
#include "tools/catalog.h"

enum { RUNS_AROUND_DISPATCH = 10, LEAST_SHA_DIGITS = 7 };

static const char *check_workflow(struct arena *arena, struct str *text)
{
    (void)arena;
    if (str_take_prefix(text, ".forgejo/") || str_take_prefix(text, ".gitea/") || str_take_prefix(text, ".github/"))
        str_take_prefix(text, "workflows/");
    return is_workflow_name(*text) ? NULL : "a workflow's file name, such as ci.yml";
}

static const struct param param_workflow = {"workflow", .description = "File name, such as ci.yml",
                                            .check = check_workflow};
static const struct param param_inputs = {"inputs", PARAM_OBJECT};

struct dispatch {
    struct workflows workflows;
    const struct workflow *chosen;
    struct response repository, branch, started;
    struct rows runs;
    int64_t newest_run;
};

/* Gitea does not say which run a dispatch started, so the runs before and after it are compared. */
static void read_dispatched_runs(struct call *call)
{
    if (!forge_endpoint(call->forge, ENDPOINT_DISPATCH)->view)
        call_list(call,
                  &(struct listing){{ENDPOINT_RUNS, VARS({"event", "workflow_dispatch"}), .optional = true},
                                    .take = RUNS_AROUND_DISPATCH},
                  &STATE_OF(call, struct dispatch)->runs);
}

/* Where no route takes a run's id, the tools take its handle, but only if a visitor may see the run's page. */
static void replace_run_id(struct call *call, struct json *run)
{
    const struct json *repository = STATE_OF(call, struct dispatch)->repository.json;
    struct handle handle = {HANDLE_PAGE, json_get_int(run, "run_number")};
    if (!json_get_bool(repository, "private") && !json_get_bool(repository, "internal")) {
        json_set(run, "run_id", json_new_int(call->arena, handle_id(handle)));
        return;
    }
    json_remove(run, "run_id");
    row_set(call->arena, run, "html_url", handle_page_url(call->arena, call->forge, call_repository(call), handle));
    row_set(call->arena, run, "note",
            "This server does not serve a private repository's runs. Once list_action_runs shows a job with this "
            "run_number, follow it with build_watch by ref. Until then, a verdict leaves the run out.");
}

static struct next answer_dispatch(struct call *call)
{
    const struct dispatch *state = STATE_OF(call, struct dispatch);
    const char *ref = arg_cstr(call, param_workflow_ref.name);
    const struct json *started = NULL;
    size_t count = 0;
    json_each (run, state->runs.json) {
        if (json_get_int(run, "id") > state->newest_run && str_is(json_get_str(run, "workflow"), state->chosen->name)) {
            started = run;
            count++;
        }
    }
    struct buf *out = reply_open(call);
    json_put_bool(out, "ok", true);
    json_put_cstr(out, "ref", ref ? ref : json_get_cstr(state->repository.json, "default_branch"));
    if (state->started.json) {
        if (!forge_endpoint(call->forge, ENDPOINT_RUN))
            replace_run_id(call, state->started.json);
        json_add_members(out, state->started.json);
    } else if (count == 1) {
        json_put(out, "run_id", json_get(started, "id"));
        json_put(out, "run_number", json_get(started, "run_number"));
    } else if (state->runs.outcome.error) {
        json_put_cstr(out, "note",
                      arena_printf(call->arena, "It was started; do not repeat it. Its run could not be looked up: %s",
                                   state->runs.outcome.error));
    }
    return reply_close(call);
}

static struct next find_dispatched(struct call *call)
{
    if (STATE_OF(call, struct dispatch)->runs.json)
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
    if (str_is(type, "choice") && !words_contain(workflow_input_options(call->arena, input), value.data))
        return arena_printf(call->arena, "must be one of %s.",
                            words_joined(call->arena, workflow_input_options(call->arena, input)));
    if (str_is(type, "number") && !json_is(json_parse(call->arena, value, NULL), JSON_NUMBER))
        return "must be a number.";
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

/* Of a plain name, Forgejo takes the tag if there is one, and Gitea only the branch. */
static const char *full_ref(struct call *call)
{
    const struct dispatch *state = STATE_OF(call, struct dispatch);
    const char *ref = arg_cstr(call, param_workflow_ref.name);
    if (!ref || state->branch.json)
        return branch_ref(call->arena, ref ? ref : json_get_str(state->repository.json, "default_branch").data);
    if (str_starts(str_of(ref), "refs/"))
        return ref;
    return str_starts(str_of(state->workflows.sha), ref) && strlen(ref) >= LEAST_SHA_DIGITS
               ? state->workflows.sha
               : arena_printf(call->arena, "refs/tags/%s", ref);
}

static bool is_given(const struct json *value)
{
    return value && value->type != JSON_NULL && (value->type != JSON_STRING || value->text.len > 0);
}

static struct next send_dispatch(struct call *call)
{
    struct dispatch *state = STATE_OF(call, struct dispatch);
    const char *error, *name = quoted(call->arena, str_of(state->chosen->name));
    const struct json *document = state->chosen->document, *given = arg(call, param_inputs.name);
    if (!document)
        return call_fail(call, "The workflow %s cannot be read: %s. Nothing was started.", name, state->chosen->error);
    /* Forgejo would run it all the same. */
    if (!words_contain(workflow_events(call->arena, document), "workflow_dispatch"))
        return call_fail(call, "The workflow %s has no workflow_dispatch trigger. Nothing was started.", name);
    json_each (input, workflow_inputs(document))
        if (workflow_input_is_required(input) && !is_given(json_get(given, input->key.data)))
            return call_fail(call, "The workflow %s needs the input %s. Nothing was started.", name,
                             quoted(call->arena, input->key));
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_put_cstr(body, "ref", full_ref(call));
    json_open_at(body, "inputs", '{');
    json_each (value, given)
        if (is_given(value) && (error = add_input_value(call, body, workflow_inputs(document), value)))
            return call_fail(call, "The input %s %s Nothing was started.", quoted(call->arena, value->key), error);
    json_close(body, '}');
    json_close(body, '}');
    state->newest_run = json_get_int(json_first(state->runs.json), "id");
    /* The workflow is known to exist, so a 404 is about a ref that names a commit in some other way, such as "main~1".
     */
    const char *ref = arg_cstr(call, param_workflow_ref.name);
    const char *subject = ref ? arena_printf(call->arena, "branch or tag %s", quoted(call->arena, str_of(ref))) : NULL;
    call_fetch(call, &(struct request){ENDPOINT_DISPATCH, .body = buf_str(body), .subject = subject}, &state->started);
    return then(find_dispatched);
}

static struct next read_chosen(struct call *call)
{
    struct dispatch *state = STATE_OF(call, struct dispatch);
    /* Forgejo 11 would start a run that no page shows. */
    if (!require_feature(call, state->repository.json, FEATURE_ACTIONS))
        return done();
    struct suggestion suggestion = {.given = arg_str(call, param_workflow.name)};
    for (size_t i = 0; i < state->workflows.count; i++) {
        if (str_is(suggestion.given, state->workflows.items[i].name)) {
            state->chosen = &state->workflows.items[i];
            call_read_workflow(call, state->workflows.sha, &state->workflows.items[i]);
            read_dispatched_runs(call);
            return then(send_dispatch);
        }
        suggest_offer(&suggestion, str_of(state->workflows.items[i].name));
    }
    return call_fail(call, "There is no workflow %s in %s at that ref.%s See list_workflows. Nothing was started.",
                     quoted(call->arena, suggestion.given),
                     state->workflows.folder ? state->workflows.folder : call_repository(call),
                     suggest_sentence(call->arena, &suggestion));
}

static struct next dispatch(struct call *call)
{
    if (!require_endpoint(call, ENDPOINT_DISPATCH))
        return done();
    struct dispatch *state = CALL_STATE(call, struct dispatch);
    const char *ref = arg_cstr(call, param_workflow_ref.name);
    if (ref)
        call_fetch(call, &(struct request){ENDPOINT_BRANCH, VARS({"branch", ref}), .tolerate = HTTP_STATUS_NOT_FOUND},
                   &state->branch);
    call_fetch(call, &(struct request){ENDPOINT_REPOSITORY}, &state->repository);
    call_list_workflows(call, ref, &state->workflows);
    return then(read_chosen);
}

static const struct tool tools[] = {
    {
        .name = "dispatch_workflow",
        .summary = "Start an Actions workflow that has a workflow_dispatch trigger. Follow it with build_watch.",
        .keywords = "trigger run manually kick launch deploy pipeline ci action inputs",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_workflow),
        .optional = PARAMS(&param_workflow_ref, &param_inputs),
        .endpoint = ENDPOINT_DISPATCH,
        .start = dispatch,
    },
};

const struct tool_group tools_dispatch = TOOL_GROUP("ci", tools);
