/* The entry that each MCP client needs for this server. */
#pragma once

#include "base/arena.h"

/* Either a command or a URL. */
struct client_target {
    const char *command;
    const char *const *arguments;   /* NULL-terminated, or NULL */
    const char *const *environment; /* names and values in turn, NULL-terminated, or NULL */
    const char *const *secrets;     /* variables that hold tokens, passed on by name; NULL-terminated, or NULL */
    const char *url;
    const char *token; /* for the URL. NULL: read from FORGEJO_MCP_TOKEN where the client can, else a placeholder */
};

enum client_syntax { CLIENT_JSON, CLIENT_OPENCODE, CLIENT_CODEX, CLIENT_HOSTED };

struct mcp_client {
    const char *name, *title;
    const char *place; /* where the entry goes */
    enum client_syntax syntax;
    const char *section, *url_key;
    const char *reference; /* how its file refers to a variable, up to the name; NULL when it cannot */
    bool states_type;
    bool searches_tools;       /* it has a tool search of its own, so a long list costs its model nothing */
    const char *remote_client; /* the row to use for a daemon, when its file can only start programs */
};

/* Ends with an empty row. */
extern const struct mcp_client mcp_clients[];

/* A hosted client's entry is the URL alone. */
void client_add_entry(struct arena *arena, struct buf *out, const struct mcp_client *client,
                      const struct client_target *target);
