#include "auth/ask.h"

#include "base/loop.h"

#define MAX_REPLY (64 * KIB)

struct question {
    struct arena *arena;
    struct http_exchange *fetch; /* NULL unless under way */
    struct buf reply;
    struct ask_answer answer;
    struct deferred delivery; /* outside the client's callbacks, so that the handler can free the client */
    answer_handler *on_answer;
    void *context;
};

static void end_question(void *context)
{
    struct question *question = context;
    if (question->fetch)
        http_cancel(question->fetch);
    deferred_cancel(&question->delivery);
    buf_free(&question->reply);
}

static void deliver(void *context)
{
    const struct question *question = context;
    question->on_answer(question->context, &question->answer);
}

static void conclude(struct question *question, const char *failure)
{
    struct ask_answer *answer = &question->answer;
    question->fetch = NULL;
    if (failure)
        *answer = (struct ask_answer){.summary = arena_cstr(question->arena, str_of(failure))};
    else
        *answer = (struct ask_answer){answer->status, json_parse(question->arena, buf_str(&question->reply), NULL),
                                      arena_printf(question->arena, "it answered %d", answer->status)};
    loop_soon(&question->delivery, deliver, question);
}

static bool on_head(void *context, const struct http_response *response)
{
    ((struct question *)context)->answer.status = response->status;
    return true;
}

static bool on_body(void *context, struct str bytes)
{
    struct question *question = context;
    bool fits = bytes.len <= MAX_REPLY - question->reply.len;
    if (fits)
        buf_add(&question->reply, bytes);
    else
        conclude(question, "its reply is larger than 64 KiB");
    return fits;
}

static void on_done(void *question, const struct net_failure *failure)
{
    conclude(question, failure ? failure->text : NULL);
}

void ask(struct arena *arena, struct http_client *client, struct http_request request, answer_handler *on_answer,
         void *context)
{
    static const struct http_handler handler = {.on_head = on_head, .on_body = on_body, .on_done = on_done};
    struct question *question = ARENA_NEW(arena, struct question);
    *question = (struct question){arena, .on_answer = on_answer, .context = context};
    request.no_redirects = true;
    request.headers = str_of(arena_printf(arena, "Accept: application/json\r\n%.*s", STR_ARG(request.headers)));
    /* Cleanups run latest first, so the request is cancelled before its buffers go. */
    arena_on_free(arena, end_question, question);
    question->fetch = http_send(client, &request, &handler, question);
}

void ask_api(struct arena *arena, const struct forge *forge, const char *token, const char *path,
             answer_handler *on_answer, void *context)
{
    struct buf *credentials = arena_buf(arena);
    forge_add_credentials(forge, token, credentials);
    struct http_request request = {HTTP_GET, forge->api, .home_headers = buf_str(credentials)};
    request.url.target = arena_printf(arena, "%s%s", forge->api.target, path);
    ask(arena, forge->http, request, on_answer, context);
}
