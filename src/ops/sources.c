#include "ops/sources.h"

struct reader {
    struct reading reading;
    struct request request;
    struct found *found;
    struct response response;
};

const struct adapter *call_adapter(const struct call *call)
{
    return adapter_for(call->forge);
}

bool require_source(struct call *call, const struct source *source, const char *action)
{
    const char *denial = source_denial(call->arena, call->forge, source, action ? action : "read this");
    if (denial)
        call_fail(call, "%s", denial);
    return !denial;
}

struct request source_request(struct call *call, const struct source *source, const struct var *vars)
{
    struct paging paging = {source->rows_key, .size = source->page_size, .unpaged = source->unpaged,
                            .ignore_total = source->ignore_total};
    size_t count = 0;
    while (vars && vars[count].name)
        count++;
    struct var *copy = ARENA_ARRAY(call->arena, struct var, count + 1);
    while (count-- > 0)
        copy[count] = vars[count];
    return (struct request){{HTTP_GET, source->path, paging}, copy, .headers = source->headers, .view = source->view};
}

static struct json *adapt_one(struct arena *arena, const struct source *source, struct json *row)
{
    struct json *kept = json_new(arena, JSON_ARRAY);
    if (row)
        json_append(kept, row);
    return source_adapt(arena, source, kept)->first;
}

static struct next take_row(struct call *call)
{
    struct reader *reader = call->state;
    reader->found->json = adapt_one(call->arena, reader->reading.source, reader->response.json);
    return reader->found->json ? done() : call_fail(call, "The forge's reply was empty.");
}

static struct next ask_for_row(struct call *call)
{
    struct reader *reader = call->state;
    if (require_source(call, reader->reading.source, reader->reading.action))
        call_fetch(call, &reader->request, &reader->response);
    return then(take_row);
}

static bool keep_adapted(struct call *call, void *context, const struct json *kept)
{
    const struct reader *reader = context;
    struct arena arena = {0};
    const struct json *row = kept ? adapt_one(&arena, reader->reading.source, json_copy(&arena, kept)) : NULL;
    bool keeps = row && reader->reading.keep(call, reader->reading.context, row);
    arena_free(&arena);
    return keeps;
}

static struct next take_rows(struct call *call)
{
    struct reader *reader = call->state;
    reader->found->json = source_adapt(call->arena, reader->reading.source, rows_json(call, &reader->found->page));
    return done();
}

static struct next ask_for_rows(struct call *call)
{
    struct reader *reader = call->state;
    const struct reading *reading = &reader->reading;
    if (require_source(call, reading->source, reading->action))
        call_list(call,
                  &(struct listing){reader->request, reading->skip, reading->take, reading->keep ? keep_adapted : NULL,
                                    reader, reading->max_pages, .may_stop = reading->max_pages > 0},
                  &reader->found->page);
    return then(take_rows);
}

static void start(struct call *call, step *first, const struct reading *reading, struct found *found)
{
    struct reader *reader = ARENA_NEW(call->arena, struct reader);
    *reader = (struct reader){*reading, source_request(call, reading->source, reading->vars), found};
    *found = (struct found){0};
    call_spawn(call, first, reader, reading->optional ? &found->outcome : NULL);
}

void call_read_row(struct call *call, const struct reading *reading, struct found *found)
{
    start(call, ask_for_row, reading, found);
}

void call_read_rows(struct call *call, const struct reading *reading, struct found *found)
{
    start(call, ask_for_rows, reading, found);
}
