#include "engine/rest.h"

#include "base/json_write.h"
#include "engine/guards/outsiders.h"
#include "engine/params.h"
#include "engine/reply.h"

struct request rest_request(const struct call *call)
{
    const struct view *view = tool_view(call->tool);
    field_set internal = view ? view_fields_with(view, FIELD_INTERNAL) : 0;
    return (struct request){call->tool->endpoint, .with_args = true, .fields = ~internal};
}

struct listing rest_listing(struct call *call)
{
    const struct view *model = tool_view(call->tool);
    const struct endpoint *served = forge_endpoint(call->forge, call->tool->endpoint);
    struct listing listing = {rest_request(call), .may_stop = true};
    const struct json *chosen = arg(call, param_fields.name);
    field_set usual = view_fields_with(model, FIELD_ID | FIELD_BRIEF);
    listing.request.fields = chosen ? view_fields_with(model, FIELD_ID) : usual;
    json_each (name, chosen) {
        field_set field = view_field_named(model, name->text);
        if (!(field & usual) && served && !view_field_named(served->view, name->text))
            call_fail(call, "%s's list does not have the field \"%s\". Leave it out of \"fields\".",
                      call->forge->dialect->name, name->text.data);
        listing.request.fields |= field;
    }
    /* The author is needed to mark outsiders, and is taken out again if it was not asked for. */
    if (tool_shows_authored_text(call->tool) &&
        listing.request.fields & (view_field_named(model, STR("title")) | view_field_named(model, STR("body"))))
        listing.request.fields |= view_field_named(model, STR("user"));
    reply_page_window(call, &listing);
    return listing;
}

static struct next answer_page(struct call *call)
{
    reply_open(call);
    return reply_page(call, STATE_OF(call, struct rows));
}

struct next rest_list(struct call *call, const struct listing *listing)
{
    struct listing unparsed = *listing;
    unparsed.text_only = true;
    call_list(call, &unparsed, CALL_STATE(call, struct rows));
    return then(answer_page);
}

static bool holds(const struct json *actual, const struct json *asked)
{
    json_each (item, actual)
        if (holds(item, asked))
            return true;
    return actual && actual->type != JSON_ARRAY && str_equal_nocase(str_trim(actual->text), str_trim(asked->text));
}

/* The part of an argument that the result does not show, or NULL. */
static struct json *unapplied(struct call *call, const struct param *param, const struct json *actual)
{
    const struct json *asked = json_get(call->args, param->name);
    if (!asked)
        return actual && param->clear_with && arg_cleared(call, param->name) ? json_new_str(call->arena, STR("clear"))
                                                                             : NULL;
    if (asked->type == JSON_ARRAY) {
        struct json *missing = json_new(call->arena, JSON_ARRAY);
        json_each (item, asked)
            if (!holds(actual, item))
                json_append(missing, json_copy(call->arena, item));
        return missing->count > 0 ? missing : NULL;
    }
    /* The forge shows a date with a time of day, and a view leaves false out. */
    bool applied = param->type == PARAM_DATE
                       ? str_starts(json_text(actual), asked->text.data)
                       : holds(actual, asked) || (!actual && asked->type == JSON_BOOL && str_is(asked->text, "false"));
    if (applied)
        return NULL;
    return param->type == PARAM_TEXT ? json_new_str(call->arena, STR("the new text")) : json_copy(call->arena, asked);
}

void rest_add_written(struct call *call, enum endpoint_id endpoint, const struct json *result)
{
    struct buf *out = &call->reply->head;
    row_put_fields(out, result, endpoint, view_fields_with(endpoint_model(endpoint)->view, FIELD_ID));
    struct signature signature;
    tool_signature(call->tool, &signature);
    struct json *dropped = json_new(call->arena, JSON_OBJECT);
    param_each (param, signature.params) {
        struct json *part = param->confirm ? unapplied(call, param, json_get(result, param->confirm)) : NULL;
        if (part)
            json_set(dropped, param->name, part);
    }
    if (dropped->count > 0) {
        json_put(out, "not_applied", dropped);
        json_put_cstr(out, "note",
                      "The forge accepted the request but ignored these, usually for lack of write permission.");
    }
}

struct written {
    enum endpoint_id endpoint;
    struct response response;
};

static struct next answer_write(struct call *call)
{
    const struct written *written = STATE_OF(call, struct written);
    struct buf *out = reply_open(call);
    if (written->response.json)
        rest_add_written(call, written->endpoint, written->response.json);
    else
        json_put_bool(out, "ok", true);
    return reply_close(call);
}

struct next rest_send(struct call *call, const struct request *request)
{
    if (endpoint_model(request->endpoint)->method == HTTP_GET) {
        struct decoded *output = CALL_STATE(call, struct decoded);
        output->text = &call->reply->head;
        call_fetch_text(call, request, ARENA_NEW(call->arena, struct response), output);
        return done();
    }
    struct written *written = CALL_STATE(call, struct written);
    written->endpoint = request->endpoint;
    call_fetch(call, request, &written->response);
    return then(answer_write);
}

struct next rest_run(struct call *call)
{
    if (tool_is_paged(call->tool)) {
        struct listing listing = rest_listing(call);
        return rest_list(call, &listing);
    }
    struct request request = rest_request(call);
    return rest_send(call, &request);
}
