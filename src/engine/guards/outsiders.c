#include "engine/guards/outsiders.h"

#include "base/array.h"
#include "base/json_write.h"
#include "engine/fan_out.h"
#include "engine/guards/confirmation.h"
#include "engine/guards/writers.h"
#include "engine/invocation.h"
#include "engine/params.h"

bool tool_shows_authored_text(const struct tool *tool)
{
    if (tool->effect != EFFECT_READ || tool->authored)
        return tool->authored;
    const struct view *view = tool->waits ? NULL : tool_view(tool);
    return view && view_field_named(view, STR("user")) && view_field_named(view, STR("body"));
}

bool is_locked_down(const struct call *call, const char *connection_name)
{
    const struct connection *connection = config_connection(call->engine->config, connection_name);
    return call->engine->config->lockdown || (connection && connection->lockdown);
}

/* That somebody cannot be assigned is never taken from an earlier call, and under lockdown nothing is. */
void call_prefetch_writers(struct call *call)
{
    if (call->tool->scope != SCOPE_REPOSITORY)
        return;
    const char *connection = call->forge->connection->name, *repository = call_repository(call);
    const struct visit *visit = history_visit(call, connection, repository);
    if (!visit->has_other_authors)
        return;
    bool is_strict = is_locked_down(call, connection);
    if (is_strict || visit->has_outsiders || loop_now() >= visit->writers_valid_until) {
        call->clearance->fresh_writers_of = repository;
        call_read_writers(call, connection, repository, is_strict);
    }
}

/* Most replies name only writers, which shows without parsing them. A quotation mark inside a string is escaped, so
 * the pattern matches only a member. */
static bool names_only_writers(const struct visit *visit, struct str reply)
{
    static const char key[] = "\"user\":\"";
    for (const char *at; (at = memmem(reply.data, reply.len, key, strlen(key)));) {
        reply = str_skip(reply, (size_t)(at - reply.data) + strlen(key));
        if (!is_writer(visit, str_cut(&reply, '"')))
            return false;
    }
    return true;
}

struct place {
    const char *connection, *repository;
};

struct marking {
    struct json *reply;
    struct buf *places; /* of the repositories whose writers have to be read */
};

/* Calls `take` for each object with text, with the repository that it or the nearest object around it names. */
static void walk(struct call *call, struct json *value, struct place place,
                 void (*take)(struct call *call, struct json *object, const struct place *place))
{
    const char *named = json_get_cstr(value, json_get(value, "repository") ? "repository" : "repo");
    if (named && strchr(named, '/')) {
        place.repository = named;
        place.connection = json_get(value, "connection") ? json_get_cstr(value, "connection") : place.connection;
    }
    json_each (member, value)
        if (value->type == JSON_ARRAY || !words_contain(WORDS("next", "more"), member->key.data))
            walk(call, member, place, take);
    if (place.repository && (json_get(value, "body") || json_get(value, "title")))
        take(call, value, &place);
}

static bool is_own_repository(const struct call *call, const struct place *place)
{
    return call->tool->scope == SCOPE_REPOSITORY && str_is_nocase(str_of(place->repository), call_repository(call));
}

/* Titles from other repositories are not worth a request for each, except under lockdown. */
static bool is_judged(const struct call *call, const struct json *object, const struct place *place)
{
    return is_own_repository(call, place) || json_get(object, "body") || is_locked_down(call, place->connection);
}

static void list_place(struct call *call, struct json *object, const struct place *place)
{
    struct buf *places = STATE_OF(call, struct marking)->places;
    const struct visit *visit = history_visit(call, place->connection, place->repository);
    bool is_known_writer = loop_now() < visit->writers_valid_until && !is_locked_down(call, place->connection) &&
                           is_writer(visit, json_get_str(object, "user"));
    if (!is_judged(call, object, place) || is_known_writer ||
        str_is_nocase(str_of(call->clearance->fresh_writers_of), place->repository))
        return;
    const struct place *listed = ARRAY_ITEMS(places, struct place);
    for (size_t i = 0; i < ARRAY_COUNT(places, struct place); i++)
        if (strcmp(listed[i].repository, place->repository) == 0 &&
            strcmp(listed[i].connection, place->connection) == 0)
            return;
    buf_add(places, (struct str){(const char *)place, sizeof *place});
}

static void mark(struct call *call, struct json *object, const struct place *place)
{
    struct visit *visit = history_visit(call, place->connection, place->repository);
    bool is_stranger = is_judged(call, object, place) && !is_writer(visit, json_get_str(object, "user"));
    if (is_stranger && visit->writers.len > 0 && json_get(object, "user")) {
        row_set_flag(call->arena, object, "outsider", true);
        visit->has_outsiders = true;
    }
    if (is_stranger && is_locked_down(call, place->connection)) {
        for (const char *const *text = WORDS("title", "body", "body_cut"); *text; text++)
            json_remove(object, *text);
        row_set(call->arena, object, "withheld", "lockdown");
    }
    bool wants_user = !arg(call, param_fields.name);
    json_each (field, arg(call, param_fields.name))
        wants_user |= str_is(field->text, "user");
    if (!wants_user)
        json_remove(object, "user");
}

static struct place own_place(const struct call *call)
{
    /* A watch spans connections, and leaves only the default one unnamed in its events. */
    const char *of_watch = call->tool->waits ? call->engine->config->default_connection : NULL;
    return (struct place){of_watch ? of_watch : call->forge->connection->name,
                          call->tool->scope == SCOPE_REPOSITORY ? call_repository(call) : NULL};
}

static struct next mark_all(struct call *call)
{
    struct json *reply = STATE_OF(call, struct marking)->reply;
    walk(call, reply, own_place(call), mark);
    call->reply->head.len = 0;
    json_add(&call->reply->head, reply);
    return done();
}

static void read_place(struct call *worker, void *places, size_t index)
{
    struct place *place = (struct place *)places + index;

    call_read_writers(worker, place->connection, place->repository, is_locked_down(worker, place->connection));
}

static struct next find_writers(struct call *call)
{
    struct marking *marking = CALL_STATE(call, struct marking);
    *marking = (struct marking){json_parse(call->arena, buf_str(&call->reply->head), NULL), arena_buf(call->arena)};
    if (!marking->reply)
        return call_fail(call, "The reply is too large to check its authors. Narrow the request.");
    walk(call, marking->reply, own_place(call), list_place);
    call_fan_out(call, ARRAY_COUNT(marking->places, struct place), FAN_OUT_WIDTH, read_place, marking->places->data);
    return then(mark_all);
}

void call_mark_outsiders(struct call *call)
{
    struct place place = own_place(call);
    if (place.repository && !arg(call, param_fields.name) && !is_locked_down(call, place.connection)) {
        const struct visit *visit = history_visit(call, place.connection, place.repository);
        bool is_unreadable = visit->has_other_authors && visit->writers.len == 0;
        if (is_unreadable || names_only_writers(visit, buf_str(&call->reply->head)))
            return;
    }
    call_spawn(call, find_writers, NULL, NULL);
}

void withhold_written_title(struct call *call)
{
    if (!call->forge || !is_locked_down(call, call->forge->connection->name) || call_was_given(call, "title"))
        return;
    struct json *reply = json_parse(call->arena, buf_str(&call->reply->head), NULL);
    if (!json_get(reply, "number") || !json_get(reply, "title"))
        return;
    json_remove(reply, "title");
    call->reply->head.len = 0;
    json_add(&call->reply->head, reply);
}
