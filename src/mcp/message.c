#include "mcp/message.h"

#include <stdlib.h>
#include <uv.h>

#include "base/loop.h"

struct mcp_parsing {
    struct list link; /* while it waits */
    uv_work_t work;
    struct buf text;
    struct mcp_message message;
    void (*on_parsed)(void *context, struct mcp_message message); /* NULL once it is cancelled */
    void *context;
};

/* One thread is enough, and leaves the others to DNS and the token store. */
static struct list waiting = {&waiting, &waiting};
static bool is_thread_busy;

struct mcp_message mcp_message_parse(struct str text)
{
    struct mcp_message message = {0};
    message.root = json_parse(&message.arena, str_without_bom(text), &message.error);
    return message;
}

/* Runs in the thread pool. */
static void parse(uv_work_t *work)
{
    struct mcp_parsing *parsing = CONTAINER_OF(work, struct mcp_parsing, work);
    parsing->message = mcp_message_parse(buf_str(&parsing->text));
}

static void start_next(void);

static void on_thread_done(uv_work_t *work, int status)
{
    (void)status;
    struct mcp_parsing *parsing = CONTAINER_OF(work, struct mcp_parsing, work);
    is_thread_busy = false;
    /* mimalloc is slow to reuse a block that another thread has freed. */
    buf_free(&parsing->text);
    if (parsing->on_parsed)
        parsing->on_parsed(parsing->context, parsing->message);
    else
        arena_free(&parsing->message.arena);
    free(parsing);
    start_next();
}

static void start_next(void)
{
    struct list *link = is_thread_busy ? NULL : list_shift(&waiting);
    if (!link)
        return;
    is_thread_busy = true;
    uv_queue_work(loop_get(), &CONTAINER_OF(link, struct mcp_parsing, link)->work, parse, on_thread_done);
}

struct mcp_parsing *mcp_parsing_start(struct buf text, void (*on_parsed)(void *context, struct mcp_message message),
                                      void *context)
{
    struct mcp_parsing *parsing = NEW(struct mcp_parsing);
    *parsing = (struct mcp_parsing){.text = text, .on_parsed = on_parsed, .context = context};
    list_append(&waiting, &parsing->link);
    start_next();
    return parsing;
}

void mcp_parsing_cancel(struct mcp_parsing *parsing)
{
    parsing->on_parsed = NULL;
    if (!parsing->link.next)
        return;
    list_remove(&parsing->link);
    buf_free(&parsing->text);
    free(parsing);
}
