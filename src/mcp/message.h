/* Parses the text of an MCP message: at once, or in libuv's thread pool if that would hold the loop for long. */
#pragma once

#include "base/json.h"

/* Parsing takes about 2 ms a megabyte. It cannot be done in slices, since yajl takes each string whole. */
#define MCP_LONG_MESSAGE (512 * KIB)

struct mcp_message {
    struct arena arena;      /* owns the rest */
    const struct json *root; /* NULL when the text is not JSON */
    struct json_error error;
};

struct mcp_message mcp_message_parse(struct str text);

/* Takes over `text`. The callback runs later, and takes over the message. Texts are parsed one at a time, in order. */
struct mcp_parsing *mcp_parsing_start(struct buf text, void (*on_parsed)(void *context, struct mcp_message message),
                                      void *context);
/* Only before the callback, which then does not run. */
void mcp_parsing_cancel(struct mcp_parsing *parsing);
