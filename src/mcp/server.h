/* MCP in both eras, as messages in and messages out. It knows no socket. */
#pragma once

#include "engine/engine.h"
#include "mcp/message.h"

#define MCP_MAX_MESSAGE (16 * MIB)

enum mcp_version { MCP_2024_11_05, MCP_2025_03_26, MCP_2025_06_18, MCP_2025_11_25, MCP_2026_07_28 };

struct mcp_server {
    struct engine *engine; /* for new requests */
    struct list requests;  /* in flight */
    struct list listeners, elicitations;
    struct list_watch *list_watch; /* for subscriptions.c */
};

/* Where a handshake-era client takes notifications that belong to no request. Its transport adds it to `listeners`. */
struct mcp_listener {
    struct list link;
    void (*send)(struct mcp_listener *listener, struct str message);
};

/* HTTP's routing headers, trimmed. The `data` of an absent one is NULL. */
struct mcp_headers {
    struct str protocol_version, method, name;
};

/* Who sent a message, and how. Nothing here is kept after mcp_receive returns. */
struct mcp_peer {
    const struct caller *caller;
    /* Request ids are unique within this and the caller, so notifications/cancelled can find them. NULL if they are
     * not. */
    const char *session;
    const struct mcp_headers *headers; /* NULL over stdio */
    enum mcp_version *negotiated;      /* where a transport with one client remembers its handshake, or NULL */
    bool can_elicit;                   /* its handshake said so, and a request can reach it */
};

struct mcp_answer {
    struct str message; /* empty when nothing is owed: a notification, or a cancelled request */
    int http_status;
    bool initialized; /* it answers a handshake */
    bool can_elicit;  /* and that declared elicitation, which the transport is to remember */
};

struct mcp_channel {
    void (*on_notification)(void *context, struct str message);
    /* Exactly once, unless the exchange is cancelled. The exchange is freed when this returns. */
    void (*on_answer)(void *context, const struct mcp_answer *answer);
};

/* Takes over a reference to the engine. */
struct mcp_server *mcp_server_new(struct engine *engine);
/* Takes over a reference too. Calls in flight keep the old engine. */
void mcp_server_set_engine(struct mcp_server *server, struct engine *engine);
/* Answers the requests that would otherwise never end, such as subscriptions. */
void mcp_server_drain(struct mcp_server *server);
/* For a process that has been told to end: drops the reads in flight, and has each write finish what it has begun. */
void mcp_server_stop(struct mcp_server *server);
/* No exchange may be left. */
void mcp_server_free(struct mcp_server *server);

/* Takes over one message or batch, and handles it. Returns NULL if it was answered already. */
struct mcp_exchange *mcp_receive(struct mcp_server *server, const struct mcp_peer *peer, struct mcp_message received,
                                 const struct mcp_channel *channel, void *context);
/* Whether the exchange is of the era in which closing the connection cancels it. */
bool mcp_exchange_is_modern(const struct mcp_exchange *exchange);
/* The bytes of memory that its parsed message holds. */
size_t mcp_exchange_size(const struct mcp_exchange *exchange);
/* Stops its work. The channel is not called. Not for use inside the channel's callbacks. */
void mcp_exchange_cancel(struct mcp_exchange *exchange);
/* Writes an error that belongs to no request. */
void mcp_add_refusal(struct buf *out, const char *message);
/* The same with the id of `request`, which may be NULL or any JSON, if that is a request and has one. */
void mcp_add_refusal_of(struct buf *out, const struct json *request, const char *message);
