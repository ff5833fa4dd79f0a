#include "engine/request.h"

#include <assert.h>
#include <inttypes.h>

#include "base/json_write.h"
#include "base/suggest.h"

struct builder {
    const struct call *call;
    const struct endpoint *endpoint;
    const struct request *request;
    struct buf *target;
    struct json *query;
    const char *subject, *error;
};

const char *var_int(const struct call *call, int64_t value)
{
    return arena_printf(call->arena, "%" PRId64, value);
}

static const struct json *wire_value(const struct call *call, const char *name)
{
    const struct json *prepared = json_get(call->wire, name);
    return prepared ? prepared : arg(call, name);
}

/* Its `data` is NULL when the variable is absent. */
static struct str look_up(const struct builder *builder, struct str name)
{
    for (const struct var *var = builder->request->vars; var && var->name; var++)
        if (str_is(name, var->name))
            return var->text ? str_of(var->text) : (struct str){0};
    const struct json *value = wire_value(builder->call, arena_cstr(builder->call->arena, name));
    return value ? value->text : (struct str){0};
}

/* Encoding is not enough: proxies decode a path before they resolve its dots. */
static bool has_dot_segment(struct str value)
{
    do {
        struct str segment = str_cut(&value, '/');
        if (segment.len == 0 || str_is(segment, ".") || str_is(segment, ".."))
            return true;
    } while (value.len > 0);
    return false;
}

/* Names what a path's last variable stands for, from the segment before it. */
static void name_subject(struct builder *builder, struct str before, struct str name, struct str value)
{
    static const char *const nouns[][2] = {
        {"/issues/", "issue"},
        {"/pulls/", "pull request"},
        {"/comments/", "comment"},
        {"/labels/", "label"},
        {"/milestones/", "milestone"},
        {"/branches/", "branch"},
        {"/commits/", "commit or ref"},
        {"/tags/", "tag"},
        {"/releases/", "release"},
        {"/reviews/", "review"},
        {"/runs/", "run"},
        {"/jobs/", "job"},
        {"/page/", "wiki page"},
        {"/users/", "user or organisation"},
        {"/orgs/", "organisation"},
        {"/workflows/", "workflow"},
    };
    struct arena *arena = builder->call->arena;
    for (size_t i = 0; i < COUNT_OF(nouns); i++)
        if (str_ends(before, nouns[i][0])) {
            name = str_of(nouns[i][1]);
            break;
        }
    int64_t number;
    struct buf *subject = arena_buf(arena);
    buf_add(subject, name);
    buf_join(subject, " ", str_to_int(value, &number) ? value : str_of(quoted(arena, value)));
    if (builder->subject)
        buf_join(subject, " of ", str_of(builder->subject));
    builder->subject = buf_cstr(subject);
}

static void expand_path(struct builder *builder, struct str template, bool names_subject)
{
    while (template.len > 0) {
        struct str literal = str_cut(&template, '{'), name = str_cut(&template, '}');
        buf_add(builder->target, literal);
        if (name.len == 0)
            continue;
        bool keeps_slashes = str_take_prefix(&name, "+"), is_encoded = str_take_prefix(&name, "=");
        struct str value = look_up(builder, name);
        if (has_dot_segment(value))
            builder->error = arena_printf(builder->call->arena,
                                          "\"%.*s\" cannot be %s: it must have no empty, \".\" or \"..\" part.",
                                          STR_ARG(name), quoted(builder->call->arena, value));
        else if (names_subject && !is_encoded)
            name_subject(builder, literal, name, value);
        url_encode(builder->target, value, keeps_slashes ? "/" : is_encoded ? "%+" : "");
    }
}

static void expand_query(struct builder *builder, struct str template)
{
    struct arena *arena = builder->call->arena;
    while (template.len > 0) {
        struct str value = str_cut(&template, '&'), key = str_cut(&value, '=');
        if (str_take_prefix(&value, "{") && str_take_suffix(&value, "}"))
            value = look_up(builder, value);
        if (value.data)
            json_set(builder->query, arena_cstr(arena, key), json_new_str(arena, value));
    }
}

static void add_query_argument(struct builder *builder, const char *key, const struct json *value)
{
    struct buf *joined = arena_buf(builder->call->arena);
    json_each (item, value)
        buf_join(joined, ",", item->text);
    json_set(builder->query, key, json_new_str(builder->call->arena, value->first ? buf_str(joined) : value->text));
}

static void write_query(struct builder *builder)
{
    json_each (pair, builder->query) {
        buf_add_char(builder->target, pair == builder->query->first ? '?' : '&');
        buf_add(builder->target, pair->key);
        buf_add_char(builder->target, '=');
        url_encode(builder->target, pair->text, ",");
    }
}

bool endpoint_names(const struct endpoint *endpoint, const char *name)
{
    size_t len = strlen(name);
    for (const char *at = endpoint->path; (at = strchr(at, '{'));) {
        at += 1 + (at[1] == '+' || at[1] == '=');
        if (strncmp(at, name, len) == 0 && at[len] == '}')
            return true;
    }
    return false;
}

static void add_arguments(struct builder *builder, param_list params, struct buf *body)
{

    param_each (param, params) {
        const struct json *value = wire_value(builder->call, param->name);
        const char *key = param->wire ? param->wire : param->name;
        if (body && param->clear_with && arg_cleared(builder->call, param->name))
            json_add_raw(body, str_of(param->clear_with));
        else if (!value || value->type == JSON_NULL || param->local || endpoint_names(builder->endpoint, param->name))
            continue;
        else if (body)
            json_put(body, key, value);
        else
            add_query_argument(builder, key, value);
    }
}

static struct str add_all_arguments(struct builder *builder)
{
    const struct request *request = builder->request;
    struct buf *body = builder->endpoint->method == HTTP_GET ? NULL : arena_buf(builder->call->arena);
    if (body) {
        buf_add(body, request->body.len > 0 ? request->body : STR("{}"));
        json_reopen(body);
    }
    add_arguments(builder, builder->call->tool->required, body);
    add_arguments(builder, builder->call->tool->optional, body);
    if (!body || (body->len == 1 && builder->endpoint->method == HTTP_DELETE))
        return STR("");
    json_close(body, '}');
    return buf_str(body);
}

/* Has the endpoint rewrite the query and the body, and returns the body. */
static struct str encode(struct builder *builder, struct str body)
{
    struct arena *arena = builder->call->arena;
    struct json *members = json_parse(arena, body, NULL);
    const char *error = builder->endpoint->encode(arena, builder->query, members);
    builder->error = builder->error ? builder->error : error;
    struct buf *text = arena_buf(arena);
    if (members)
        json_add(text, members);
    return members ? buf_str(text) : body;
}

const char *request_build(const struct call *call, const struct endpoint *endpoint, const struct request *request,
                          struct built_request *built)
{
    struct builder builder = {call, endpoint, request, arena_buf(call->arena), json_new(call->arena, JSON_OBJECT)};
    const struct dialect *dialect = call->forge->dialect;
    struct str query = str_of(endpoint->path), path = str_cut(&query, '?');
    buf_add_cstr(builder.target,
                 str_take_prefix(&path, "^") ? call->forge->connection->base.target : call->forge->api.target);
    if (str_take_prefix(&path, "~"))
        expand_path(&builder, str_of(dialect->repository_path), false);
    expand_path(&builder, path, true);
    expand_query(&builder, query);
    built->body = request->with_args ? add_all_arguments(&builder) : request->body;
    if (request->page && !endpoint->paging.unpaged) {
        json_set(builder.query, "page", json_new_int(call->arena, request->page));
        json_set(builder.query, endpoint->paging.size_key ? endpoint->paging.size_key : dialect->page_size_key,
                 json_new_int(call->arena, request->page_size));
    }
    if (endpoint->encode)
        built->body = encode(&builder, built->body);
    write_query(&builder);
    struct buf *repository = arena_buf(call->arena);
    built->repository = NULL;
    if (endpoint_is_of_repository(endpoint)) {
        buf_add(repository, look_up(&builder, STR("owner")));
        buf_join(repository, "/", look_up(&builder, STR("repo")));
        built->repository = buf_cstr(repository);
    }
    built->target = buf_cstr(builder.target);
    built->subject = request->subject ? arena_cstr(call->arena, str_of(request->subject)) : builder.subject;
    return builder.error;
}

bool request_has_variables(const struct call *call, const struct endpoint *endpoint)
{
    struct built_request built;
    return !request_build(call, endpoint, &(struct request){endpoint->id}, &built);
}

struct request request_copy(struct arena *arena, const struct request *request)
{
    struct request copy = *request;
    size_t count = 0;
    while (request->vars && request->vars[count].name)
        count++;
    if (request->vars)
        copy.vars = memcpy(ARENA_ARRAY(arena, struct var, count + 1), request->vars, count * sizeof(struct var));
    return copy;
}

field_set fields_named(enum endpoint_id id, const char *const *names)
{
    field_set fields = 0;
    for (; *names; names++) {
        field_set field = view_field_named(endpoint_model(id)->view, str_of(*names));
        assert(field);
        fields |= field;
    }
    return fields;
}
