#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/names.h"
#include "tools/catalog.h"

static struct next answer_labels(struct call *call)
{
    const struct names *labels = STATE_OF(call, struct names);
    struct buf *out = reply_open(call);
    json_put_cstr(out, "incomplete", labels->unread);
    return reply_page_of(call, json_to_lines(call->arena, labels->rows));
}

static struct next list_labels(struct call *call)
{
    call_read_labels(call, CALL_STATE(call, struct names));
    return then(answer_labels);
}

static struct next answer_label(struct call *call)
{
    const struct json *label = names_find(call, STATE_OF(call, struct names), arg_str(call, "id"));
    if (label)
        json_add(&call->reply->head, label);
    return done();
}

static struct next get_label(struct call *call)
{
    call_read_labels(call, CALL_STATE(call, struct names));
    return then(answer_label);
}

/* The forge allows two labels of one name, and its own filters then find neither. */
static struct next write_unless_taken(struct call *call)
{
    const struct names *labels = STATE_OF(call, struct names);
    const struct json *edited = arg(call, "id") ? names_find_own(call, labels, arg_str(call, "id")) : NULL;
    if (call->outcome.error)
        return done();
    json_each (label, labels->rows)
        if (str_equal(json_get_str(label, "name"), arg_str(call, "name")) && !json_get(label, "organization") &&
            json_get_int(label, "id") != json_get_int(edited, "id"))
            return call_fail(call, "%s already has a label %s (id %s). Nothing was changed.", call_repository(call),
                             quoted(call->arena, arg_str(call, "name")), json_get_cstr(label, "id"));
    struct request request = rest_request(call);
    request.vars = VARS({"id", json_get_cstr(edited, "id")});
    /* The forge takes an edit that does not repeat this for one that unarchives the label. */
    if (json_get_bool(edited, "is_archived"))
        request.body = STR("{\"is_archived\":true}");
    return rest_send(call, &request);
}

static struct next write_label(struct call *call)
{
    call_read_labels(call, CALL_STATE(call, struct names));
    return then(write_unless_taken);
}

/* One lock for all of a repository's labels, since a rename concerns two names. */
static const struct tool_lock labels_lock = {"labels"};

static const struct param param_name = {"name", .confirm = "name"};
static const struct param param_color = {"color", .description = "Hexadecimal, such as #00aabb"};
static const struct param param_description = {"description", .confirm = "description",
                                               .clear_with = "\"description\":\"\""};
static const struct param param_exclusive = {"exclusive", PARAM_BOOLEAN,
                                             "For a name like scope/item: an issue holds one label of that scope",
                                             .confirm = "exclusive"};

static const struct tool tools[] = {
    {
        .name = "list_labels",
        .summary = "List a repository's labels, its organisation's included.",
        .keywords = "available",
        .listed = true,
        .endpoint = ENDPOINT_LABELS,
        .start = list_labels,
    },
    {
        .name = "get_label",
        .summary = "Read one label of a repository or of its organisation.",
        .keywords = "colour color details",
        .required = PARAMS(&param_label_id),
        .endpoint = ENDPOINT_LABEL,
        .start = get_label,
    },
    {
        .name = "create_label",
        .summary = "Create a label in a repository.",
        .keywords = "colour color define",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_name, &param_color),
        .optional = PARAMS(&param_description, &param_exclusive),
        .endpoint = ENDPOINT_CREATE_LABEL,
        .lock = &labels_lock,
        .start = write_label,
    },
    {
        .name = "edit_label",
        .summary = "Rename, recolour or describe one of a repository's labels.",
        .keywords = "colour color recolor change archive",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_label_id),
        .optional = PARAMS(&param_name, &param_color, &param_description, &param_exclusive, &param_clear),
        .endpoint = ENDPOINT_EDIT_LABEL,
        .is_edit = true,
        .lock = &labels_lock,
        .start = write_label,
    },
};

const struct tool_group tools_labels = TOOL_GROUP("labels", tools);
