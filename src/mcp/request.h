/* One JSON-RPC request, as the methods see it. */
#pragma once

#include "mcp/server.h"

#define MCP_META(name) "io.modelcontextprotocol/" name

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_RESOURCE_NOT_FOUND = -32002,
    RPC_HEADER_MISMATCH = -32020,
    RPC_MISSING_CAPABILITY = -32021,
    RPC_UNSUPPORTED_VERSION = -32022,
};

struct mcp_request {
    struct list link; /* in the server's requests, until answered */
    struct mcp_request *sibling;
    struct mcp_exchange *exchange;
    struct mcp_server *server;
    struct arena *arena;
    const struct caller *caller;
    const struct json *id, *params;
    const struct json *meta; /* params._meta */
    enum mcp_version version;

    /* A method that answers later sets `cancel`, which stops its work without answering, and may set `drain`. */
    void (*cancel)(struct mcp_request *request);
    void (*drain)(struct mcp_request *request);
    void *state;
    int64_t progress;
    const char *confirmed; /* the questions that the person has accepted for it, or NULL */
    bool writes;
};

struct mcp_exchange {
    struct arena arena;
    const struct mcp_channel *channel;
    void *context;
    const char *session;
    struct mcp_request *requests;
    size_t unanswered; /* requests, plus one while they are being started */
    bool is_batch, is_modern, can_elicit;
    bool has_listener; /* its transport can send a handshake-era client unsolicited notifications */
    struct buf out;
    struct mcp_answer answer;
};

static inline bool mcp_is_modern(const struct mcp_request *request)
{
    return request->version >= MCP_2026_07_28;
}

/* A result is written between these two, without returning to the loop. The request is gone afterwards. */
struct buf *mcp_result_open(struct mcp_request *request);
void mcp_result_close(struct mcp_request *request);
/* The same, for a modern result that is not "complete", or with further members of _meta as JSON. */
struct buf *mcp_result_open_as(struct mcp_request *request, const char *result_type, const char *meta_members);
/* Adds the modern era's cache fields. Everything here depends on the caller, so it is private. */
void mcp_add_cache_fields(const struct mcp_request *request, struct buf *out, int64_t ttl_ms);
void mcp_add_server_info(struct buf *out, const char *key);

/* Answers with an error. `data` is JSON or NULL. The request is gone afterwards. */
void mcp_fail(struct mcp_request *request, enum rpc_code code, const char *data, const char *format, ...)
    PRINTF_LIKE(4);
/* The same, with an HTTP status other than the code's usual one. */
void mcp_fail_status(struct mcp_request *request, int http_status, enum rpc_code code, const char *data,
                     const char *message);
/* For lists that have one page: fails a request that gives a cursor, and says whether it did. */
bool mcp_refuse_cursor(struct mcp_request *request);
/* Stops a request's work and ends it with no answer. */
void mcp_abandon(struct mcp_request *request);

/* Writes a whole notification. `params` is a JSON object, or empty. */
void mcp_add_notification(struct buf *out, const char *method, struct str params);
/* Sends one on the request's own channel. */
void mcp_notify(struct mcp_request *request, const char *method, struct str params);
/* Does nothing unless the client asked for progress. */
void mcp_progress(struct mcp_request *request, const char *message);

/* For server.c: counts one request as over, and answers the exchange after the last. True if it did. */
bool mcp_exchange_settle(struct mcp_exchange *exchange);
void mcp_exchange_free(struct mcp_exchange *exchange);
