#include "tools/repos/adapted.h"

#include "base/json_write.h"
#include "engine/params.h"
#include "engine/policy.h"
#include "engine/reply.h"
#include "engine/rest.h"

static void add_row(struct call *call, struct buf *out, const struct json *row, field_set fields)
{
    json_open(out, '{');
    json_each (member, row)
        if (view_field_named(call->tool->view, member->key) & fields)
            json_put(out, member->key.data, member);
    json_close(out, '}');
}

void call_read_page(struct call *call, struct reading reading, struct found *page)
{
    json_each (name, arg(call, param_fields.name)) {
        /* A pull request's "merged" follows from its state. */
        if (!view_field_named(reading.source->view, name->text) && !str_is(name->text, "merged")) {
            call_fail(call, "%s's list does not have the field \"%s\". Leave it out of \"fields\".",
                      call_adapter(call)->name, name->text.data);
            return;
        }
    }
    struct listing window;
    reply_page_window(call, &window);
    reading.skip = window.skip;
    reading.take = window.take;
    call_read_rows(call, &reading, page);
}

struct next adapted_answer_page(struct call *call, struct found *page)
{
    field_set fields = rest_listing(call).request.fields;
    struct buf *line = arena_buf(call->arena), *lines = page->page.text;
    lines->len = 0;
    json_each (row, page->json) {
        line->len = 0;
        add_row(call, line, row, fields);
        buf_add(lines, buf_str(line));
        buf_add_char(lines, '\n');
    }
    reply_open(call);
    reply_add_page(call, &page->page);
    return reply_close(call);
}

static struct next answer_repository(struct call *call)
{
    add_row(call, &call->reply->head, ((const struct found *)call->state)->json, FIELDS_ALL);
    return done();
}

struct next adapted_get_repository(struct call *call)
{
    call_read_row(call, &(struct reading){&call_adapter(call)->directory->repository}, CALL_STATE(call, struct found));
    return then(answer_repository);
}

struct repository_list {
    struct found self, page;
};

static bool is_allowed(struct call *call, void *context, const struct json *repository)
{
    (void)context;
    return forge_allows(call->forge, json_get_cstr(repository, "full_name"));
}

static void read_repositories(struct call *call, const struct source *source, bool optional)
{
    call_read_page(call,
                   (struct reading){source, .optional = optional,
                                    .keep = call->forge->connection->repositories ? is_allowed : NULL},
                   &((struct repository_list *)call->state)->page);
}

static struct next answer_repositories(struct call *call)
{
    return adapted_answer_page(call, &((struct repository_list *)call->state)->page);
}

static struct next read_users_repositories(struct call *call)
{
    const struct directory_adapter *directory = call_adapter(call)->directory;
    const struct repository_list *list = call->state;
    if (list->self.outcome.retryable)
        return call_fail_with(call, &list->self.outcome);
    bool is_self = str_equal_nocase(json_get_str(list->self.json, "login"), arg_str(call, "username"));
    read_repositories(call, is_self ? &directory->own_repositories : &directory->user_repositories, false);
    return then(answer_repositories);
}

static struct next try_as_user(struct call *call)
{
    struct repository_list *list = call->state;
    const struct adapter *adapter = call_adapter(call);
    if (!list->page.outcome.error)
        return answer_repositories(call);
    if (list->page.outcome.status != HTTP_STATUS_NOT_FOUND)
        return call_fail_with(call, &list->page.outcome);
    if (adapter->directory->own_repositories.path && policy_token(call))
        call_read_row(call, &(struct reading){&adapter->self, .optional = true}, &list->self);
    return then(read_users_repositories);
}

struct next adapted_list_repositories(struct call *call)
{
    const struct directory_adapter *directory = call_adapter(call)->directory;
    bool named = arg(call, "username") != NULL;
    call->state = ARENA_NEW(call->arena, struct repository_list);
    read_repositories(call, named ? &directory->group_repositories : &directory->repositories, named);
    return then(named ? try_as_user : answer_repositories);
}
