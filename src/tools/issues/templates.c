#include "tools/issues/templates.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "engine/rest.h"
#include "ops/assignees.h"
#include "ops/names.h"
#include "ops/params.h"
#include "ops/trees.h"
#include "tools/issues/forms.h"

const struct param param_template = {"template", .description = "From list_issue_templates", .local = true};
const struct param param_template_fields = {"fields", PARAM_JSON, "Its answers, as {id: value}", .local = true};

struct creation {
    struct rows templates;
    struct names labels;
    struct assignable assignable;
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

/* The list that is sent for an argument, to add to. */
static struct json *sent_list(struct call *call, const char *name)
{
    if (!json_get(call->wire, name))
        json_set(call->wire, name,
                 arg(call, name) ? json_copy(call->arena, arg(call, name)) : json_new(call->arena, JSON_ARRAY));
    return json_get(call->wire, name);
}

/* As on the web page, a label or assignee that the template names and the repository lacks is passed over. A label that
 * was asked for wins over the template's of the same exclusive scope. */
static void add_presets(struct call *call, const struct creation *creation, const struct json *template)
{
    struct json *chosen = json_new(call->arena, JSON_ARRAY);
    json_each (label, creation->labels.rows)
        if (name_among(json_get(call->wire, "labels"), json_get_str(label, "id"), str_equal))
            json_append(chosen, json_copy(call->arena, label));
    json_each (label, creation->labels.rows) {
        struct str name = json_get_str(label, "name");
        if (name_among(json_get(template, "labels"), name, str_equal_nocase) &&
            !name_among(arg(call, "labels"), name, str_equal) && !label_rival(chosen, label)) {
            json_append(chosen, json_copy(call->arena, label));
            json_append(sent_list(call, "labels"), json_copy(call->arena, json_get(label, "id")));
        }
    }
    json_each (user, json_get(template, "assignees"))
        if (assignable_offers(&creation->assignable, user->text) &&
            !name_among(arg(call, "assignees"), user->text, str_equal_nocase))
            json_append(sent_list(call, "assignees"), json_copy(call->arena, user));
}

/* A template's title is either the start of one, such as "[Bug]: ", or a placeholder to be typed over. */
static void add_title_prefix(struct call *call, struct str prefix)
{
    struct str title = arg_str(call, "title"), mark = str_trim(prefix);
    if (!(str_ends(prefix, " ") || str_ends(prefix, ":") || str_ends(prefix, "]")) ||
        str_equal_nocase(str_head(title, mark.len), mark))
        return;
    title = str_of(arena_printf(call->arena, "%.*s %s", STR_ARG(mark), title.data));
    const char *expected = check_title(call->arena, &title);
    if (expected)
        call_fail(call, "With the template's %s before it, the title must be %s. Nothing was changed.",
                  quoted(call->arena, mark), expected);
    row_set(call->arena, call->wire, "title", title.data);
}

static struct next fill_template(struct call *call)
{
    const struct creation *creation = STATE_OF(call, struct creation);
    const struct json *template = find_template(call, creation->templates.json), *form = json_get(template, "form");
    if (!template)
        return done();
    if (!form && arg(call, "fields"))
        return call_fail(
            call,
            "That template is a text and has no fields: give its filled-in text as \"body\". Nothing was changed.");
    struct buf *body = arena_buf(call->arena);
    form_render(call, body, form, arg(call, "fields"));
    buf_add(body, arg(call, "body") || form ? arg_str(call, "body") : json_get_str(template, "content"));
    json_set(call->wire, "body", json_new_str(call->arena, buf_str(body)));
    add_title_prefix(call, json_get_str(template, "title_prefix"));
    add_presets(call, creation, template);
    struct request request = rest_request(call);
    struct buf *members = arena_buf(call->arena);
    json_open(members, '{');
    json_put(members, "ref", json_get(template, "ref"));
    json_close(members, '}');
    request.body = buf_str(members);
    return call->outcome.error ? done() : rest_send(call, &request);
}

struct next create_from_template(struct call *call)
{
    struct creation *creation = CALL_STATE(call, struct creation);
    call_list(call, &(struct listing){{ENDPOINT_ISSUE_TEMPLATES}}, &creation->templates);
    call_read_labels(call, &creation->labels);
    call_read_assignable(call, &creation->assignable);
    return then(fill_template);
}
