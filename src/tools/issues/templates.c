#include "tools/issues/templates.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/invocation.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/assignees.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/trees.h"
#include "tools/issues/forms.h"

struct creation {
    struct rows templates;
    struct names labels;
    struct assignable assignable;
    const char *doubt; /* about a label of the template's that may be the organisation's */
};

/* A template goes by its name, or by its file's with or without the folder and the extension. */
static bool is_called(const struct json *template, struct str given)
{
    struct str path = json_get_str(template, "file_name"), file = path_name(path), rest = file;
    return str_equal_nocase(json_get_str(template, "name"), given) || str_equal_nocase(file, given) ||
           str_equal_nocase(str_cut(&rest, '.'), given);
}

static const struct json *find_template(struct call *call, const struct json *templates)
{
    struct str given = arg_str(call, "template");
    struct buf *all = arena_buf(call->arena);
    const struct json *found = NULL;
    size_t matches = 0;
    json_each (template, templates) {
        if (str_equal(json_get_str(template, "file_name"), given))
            return template;
        if (is_called(template, given) && matches++ == 0)
            found = template;
        buf_join(all, ", ", str_of(quoted(call->arena, json_get_str(template, "file_name"))));
    }
    if (matches == 1)
        return found;
    call_fail(call, "%s has %s issue template %s. It has: %s. Nothing was changed.", call_repository(call),
              matches ? "more than one" : "no", quoted(call->arena, given), all->len > 0 ? buf_cstr(all) : "none");
    return NULL;
}

/* The ids of the template's labels that are to be added. As on the web page, one that the repository lacks is passed
 * over. A label that was asked for wins over the template's of the same name or exclusive scope. */
static struct json *preset_labels(struct call *call, const struct names *known, const struct json *template)
{
    struct json *asked = arg(call, "labels") ? json_copy(call->arena, arg(call, "labels")) : NULL;
    struct json *chosen = labels_to_attach(call, known, asked), *ids = json_new(call->arena, JSON_ARRAY);
    json_each (label, known->rows) {
        struct str name = json_get_str(label, "name");
        if (name_among(json_get(template, "labels"), name, str_equal_nocase) && !name_among(asked, name, str_equal) &&
            !label_rival(chosen, label)) {
            json_append(chosen, json_copy(call->arena, label));
            json_append(ids, json_copy(call->arena, json_get(label, "id")));
        }
    }
    return ids;
}

static struct json *preset_assignees(struct call *call, const struct assignable *assignable,
                                     const struct json *template)
{
    struct json *users = json_new(call->arena, JSON_ARRAY);
    json_each (user, json_get(template, "assignees"))
        if (assignable_offers(assignable, user->text))
            json_append(users, json_copy(call->arena, user));
    return users;
}

/* A template's title is either the start of one, such as "[Bug]: ", or a placeholder to be typed over. */
static struct str prefixed_title(struct call *call, struct str prefix)
{
    struct str title = arg_str(call, "title"), mark = str_trim(prefix);
    if (!(str_ends(prefix, " ") || str_ends(prefix, ":") || str_ends(prefix, "]")) ||
        str_equal_nocase(str_head(title, mark.len), mark))
        return title;
    title = str_of(arena_printf(call->arena, "%.*s %s", STR_ARG(mark), title.data));
    const char *expected = check_title(call->arena, &title);
    if (expected)
        call_fail(call, "With the template's %s before it, the title must be %s. Nothing was changed.",
                  quoted(call->arena, mark), expected);
    else
        call_check_title(call, title);
    return title;
}

/* The preparation's result is the body of a request for the issue that the template makes. */
static struct next fill_template(struct call *call)
{
    struct preparation *preparation = STATE_OF(call, struct preparation);
    struct creation *creation = preparation->state;
    const struct json *template = find_template(call, creation->templates.json), *form = json_get(template, "form");
    if (!template)
        return done();
    if (!form && arg(call, "fields"))
        return call_fail(
            call,
            "That template is a text and has no fields: give its filled-in text as \"body\". Nothing was changed.");
    struct buf *body = arena_buf(call->arena);
    form_render(call, body, form, arg(call, "fields"));
    if (call->outcome.error)
        return done();
    buf_add(body, arg(call, "body") || form ? arg_str(call, "body") : json_get_str(template, "content"));
    struct json *issue = preparation->wire = json_new(call->arena, JSON_OBJECT);
    json_set(issue, "body", json_new_str(call->arena, buf_str(body)));
    json_set(issue, "ref", json_new_str(call->arena, json_get_str(template, "ref")));
    json_set(issue, "labels", preset_labels(call, &creation->labels, template));
    labels_assume(call, &creation->labels, json_copy(call->arena, json_get(template, "labels")));
    creation->doubt = labels_doubt(call, &creation->labels);
    json_set(issue, "assignees", preset_assignees(call, &creation->assignable, template));
    if (!call->outcome.error)
        json_set(issue, "title",
                 json_new_str(call->arena, prefixed_title(call, json_get_str(template, "title_prefix"))));
    return done();
}

static struct next prepare_template(struct call *call)
{
    struct creation *creation = STATE_OF(call, struct preparation)->state = ARENA_NEW(call->arena, struct creation);
    call_list(call, &(struct listing){{ENDPOINT_ISSUE_TEMPLATES}}, &creation->templates);
    call_read_labels(call, &creation->labels);
    call_read_assignable(call, &creation->assignable);
    return then(fill_template);
}

const struct param param_template = {"template", .description = "From list_issue_templates", .local = true,
                                     .prepare = prepare_template};
const struct param param_template_fields = {"fields", PARAM_JSON, "Its answers, as {id: value}", .local = true};

/* Sends the template's list for an argument, with the items that were asked for. */
static void send_together(struct call *call, const struct json *issue, const char *name)
{
    struct json *list = json_copy(call->arena, json_get(issue, name));
    json_each (item, json_get(call->wire, name) ? json_get(call->wire, name) : arg(call, name))
        if (!name_among(list, item->text, str_equal_nocase))
            json_append(list, json_copy(call->arena, item));
    if (list->count > 0)
        json_set(call->wire, name, list);
}

static struct next send_filled(struct call *call)
{
    const struct json *issue = json_get(call->wire, param_template.name);
    row_set(call->arena, call->wire, "title", json_get_cstr(issue, "title"));
    json_set(call->wire, "body", json_copy(call->arena, json_get(issue, "body")));
    send_together(call, issue, "labels");
    send_together(call, issue, "assignees");
    struct buf *members = arena_buf(call->arena);
    json_open(members, '{');
    json_put_str(members, "ref", json_get_str(issue, "ref"));
    json_close(members, '}');
    struct request request = rest_request(call);
    request.body = buf_str(members);
    return rest_send(call, &request);
}

static struct next remark_on_labels(struct call *call)
{
    const struct creation *creation = call_prepared_state(call, &param_template);
    if (creation->doubt)
        reply_add_remark(call, "unknown_label", creation->doubt);
    return done();
}

struct next create_from_template(struct call *call)
{
    call_spawn(call, send_filled, NULL, NULL);
    return then(remark_on_labels);
}
