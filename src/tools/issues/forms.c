#include "tools/issues/forms.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/suggest.h"

static const struct json *attribute(const struct json *field, const char *name)
{
    return json_get(json_get(field, "attributes"), name);
}

static bool is_type(const struct json *field, const char *type)
{
    return str_is(json_get_str(field, "type"), type);
}

static bool demands(const struct json *field, const char *validation)
{
    return json_get_bool(json_get(field, "validations"), validation);
}

/* A dropdown's option is a string, and a checkbox is an object. */
static struct str option_label(const struct json *option)
{
    return option->type == JSON_OBJECT ? json_get_str(option, "label") : option->text;
}

/* Whether a field or checkbox is part of the text, and not only of the web form. */
static bool is_in_content(const struct json *part, bool by_default)
{
    json_each (place, json_get(part, "visible"))
        if (str_is(place->text, "content"))
            return true;
    return by_default && json_count(json_get(part, "visible")) == 0;
}

static void add_options(struct buf *out, const char *key, const struct json *field, bool only_required)
{
    size_t start = out->len, count = 0;
    json_open_at(out, key, '[');
    json_each (option, attribute(field, "options")) {
        if (!only_required || json_get_bool(option, "required")) {
            json_add_str(out, option_label(option));
            count++;
        }
    }
    json_close(out, ']');
    out->len = count > 0 ? out->len : start;
}

void form_describe(struct buf *out, const struct json *form)
{
    json_open_at(out, "fields", '[');
    json_each (field, form) {
        if (is_type(field, "markdown"))
            continue;
        json_open(out, '{');
        json_put(out, "id", json_get(field, "id"));
        json_put(out, "type", json_get(field, "type"));
        json_put_str(out, "label", json_text(attribute(field, "label")));
        json_put_str(out, "description", json_text(attribute(field, "description")));
        json_put_str(out, "default", json_text(attribute(field, "value")));
        json_put_flag(out, "required", demands(field, "required"));
        json_put_flag(out, "multiple", json_get_bool(json_get(field, "attributes"), "multiple"));
        add_options(out, "options", field, false);
        add_options(out, "required_options", field, true);
        json_close(out, '}');
    }
    json_close(out, ']');
}

struct filling {
    struct call *call;
    struct buf *out, *problems;
};

static void complain(const struct filling *filling, const struct json *field, const char *problem)
{
    struct arena *arena = filling->call->arena;
    buf_printf(filling->problems, " The field %s (%s) %s.", quoted(arena, json_get_str(field, "id")),
               quoted(arena, json_text(attribute(field, "label"))), problem);
}

/* A key is an id if any field has that id, and otherwise a label. */
static const struct json *field_named(const struct json *form, struct str key)
{
    const struct json *labelled = NULL;
    json_each (field, form) {
        if (!is_type(field, "markdown") && str_equal(json_get_str(field, "id"), key))
            return field;
        if (!labelled && str_equal_nocase(json_text(attribute(field, "label")), key))
            labelled = field;
    }
    return labelled;
}

static bool names_option(struct str name, const struct json *option)
{
    return str_equal_nocase(str_trim(name), str_trim(option_label(option)));
}

/* An answer is an option, a list of them, an object with true or false for each, or true for every checkbox. */
static bool picks(const struct json *answer, const struct json *option)
{
    if (json_is(answer, JSON_BOOL) && option->type == JSON_OBJECT)
        return str_is(answer->text, "true");
    json_each (item, answer)
        if (answer->type == JSON_ARRAY ? names_option(item->text, option)
                                       : names_option(item->key, option) && str_is(item->text, "true"))
            return true;
    return answer && !answer->first && names_option(answer->text, option);
}

/* False after complaining. */
static bool check_choice(const struct filling *filling, const struct json *field, struct str choice)
{
    json_each (option, attribute(field, "options"))
        if (names_option(choice, option))
            return true;
    struct arena *arena = filling->call->arena;
    struct buf *labels = arena_buf(arena);
    json_each (option, attribute(field, "options"))
        buf_join(labels, ", ", str_of(quoted(arena, option_label(option))));
    complain(filling, field,
             arena_printf(arena, "cannot be %s; choose from %s", quoted(arena, choice), buf_cstr(labels)));
    return false;
}

static void check_choices(const struct filling *filling, const struct json *field, const struct json *answer)
{
    if (answer && !answer->first && !(answer->type == JSON_BOOL && is_type(field, "checkboxes")))
        check_choice(filling, field, answer->text);
    json_each (item, answer) {
        if (!check_choice(filling, field, answer->type == JSON_ARRAY ? item->text : item->key))
            break;
        if (answer->type == JSON_OBJECT && !words_contain(WORDS("true", "false"), item->text.data)) {
            complain(filling, field, "takes true or false for each option");
            break;
        }
    }
}

static void render_checkboxes(const struct filling *filling, const struct json *field, const struct json *answer)
{
    struct arena *arena = filling->call->arena;
    json_each (option, attribute(field, "options")) {
        bool is_ticked = picks(answer, option);
        if (!is_ticked && json_get_bool(option, "required"))
            complain(filling, field, arena_printf(arena, "must list %s", quoted(arena, option_label(option))));
        if (is_in_content(option, true))
            buf_printf(filling->out, "- [%c] %.*s\n", is_ticked ? 'x' : ' ', STR_ARG(option_label(option)));
    }
}

static struct str dropdown_text(const struct filling *filling, const struct json *field, const struct json *answer)
{
    const struct json *attributes = json_get(field, "attributes"), *usual = json_get(attributes, "default");
    bool as_list = json_get_bool(attributes, "list");
    struct buf *text = arena_buf(filling->call->arena);
    int64_t index = 0, picked = 0;
    json_each (option, attribute(field, "options")) {
        if (answer ? picks(answer, option) : usual && json_int(usual) == index) {
            buf_join(text, as_list ? "\n" : ", ", as_list ? STR("- ") : STR(""));
            buf_add(text, option->text);
            picked++;
        }
        index++;
    }
    if (picked > 1 && !json_get_bool(attributes, "multiple"))
        complain(filling, field, "takes one option");
    if (answer && picked == 0 && demands(field, "required"))
        complain(filling, field, "is required");
    return buf_str(text);
}

static struct str input_text(const struct filling *filling, const struct json *field, const struct json *answer)
{
    struct arena *arena = filling->call->arena;
    if (answer && answer->first)
        complain(filling, field, "takes text");
    struct str text = arena_str(arena, str_trim(answer ? answer->text : json_text(attribute(field, "value"))));
    char *end = NULL;
    if (demands(field, "is_number") && (strtod(text.data, &end), end != text.data + text.len))
        complain(filling, field, "takes a number");
    struct str language = json_text(attribute(field, "render"));
    if (text.len == 0 || language.len == 0)
        return text;
    /* The fence is longer than any run of backticks in the text. */
    const char *fence = "```";
    while (str_contains(text, fence))
        fence = arena_printf(arena, "%s%s", fence, fence);
    return str_of(arena_printf(arena, "%s%.*s\n%s\n%s", fence, STR_ARG(language), text.data, fence));
}

static void render_field(const struct filling *filling, const struct json *field, const struct json *answer)
{
    struct buf *out = filling->out;
    size_t start = out->len;
    if (!answer && demands(field, "required"))
        complain(filling, field, "is required");
    if (attribute(field, "options"))
        check_choices(filling, field, answer);
    if (!is_type(field, "markdown") && !json_get_bool(json_get(field, "attributes"), "hide_label"))
        buf_printf(out, "### %.*s\n\n", STR_ARG(json_text(attribute(field, "label"))));
    if (is_type(field, "checkboxes")) {
        render_checkboxes(filling, field, answer);
    } else {
        struct str text = (is_type(field, "dropdown") ? dropdown_text : input_text)(filling, field, answer);
        buf_add(out, text.len > 0 ? text : STR("_No response_"));
        buf_add_char(out, '\n');
    }
    buf_add_char(out, '\n');
    if (!is_in_content(field, !is_type(field, "markdown")))
        out->len = start;
}

static bool is_blank(const struct json *answer)
{
    return answer->type == JSON_NULL || (!answer->first && str_trim(answer->text).len == 0);
}

static const struct json *answer_to(const struct json *form, const struct json *field, const struct json *answers)
{
    json_each (answer, answers)
        if (!is_blank(answer) && field_named(form, answer->key) == field)
            return answer;
    return NULL;
}

void form_render(struct call *call, struct buf *out, const struct json *form, const struct json *answers)
{
    struct filling filling = {call, out, arena_buf(call->arena)};
    json_each (answer, answers) {
        const struct json *named = field_named(form, answer->key);
        if (named && !is_blank(answer) && answer_to(form, named, answers) != answer) {
            call_fail(call, "The field %s is answered twice; keep one. Nothing was changed.",
                      quoted(call->arena, json_get_str(named, "id")));
            return;
        }
        if (named)
            continue;
        struct suggestion suggestion = {.given = answer->key};
        json_each (field, form)
            suggest_offer(&suggestion, json_get_str(field, "id"));
        call_fail(call, "The template has no field %s.%s See list_issue_templates. Nothing was changed.",
                  quoted(call->arena, answer->key), suggest_sentence(call->arena, &suggestion));
        return;
    }
    json_each (field, form)
        render_field(&filling, field, answer_to(form, field, answers));
    if (filling.problems->len > 0)
        call_fail(call, "The argument \"fields\" does not fill in the form.%s Nothing was changed.",
                  buf_cstr(filling.problems));
}
