/* One generation of configuration, with the forges and the tools that it makes available. */
#pragma once

#include "engine/tool.h"
#include "net/fair_queue.h"

enum tier { TIER_READ, TIER_WRITE, TIER_ELEVATED };

extern const char *const tier_names[];

/* What a caller showed to get in. */
enum caller_kind {
    CALLER_OPERATOR,     /* nothing: they started the process */
    CALLER_ANONYMOUS,    /* nothing: the daemon runs without authentication */
    CALLER_STATIC_TOKEN, /* the daemon's one configured token */
    CALLER_STORED_TOKEN, /* a token that the operator made with `token create` */
    CALLER_FORGE_TOKEN,  /* their own token of the forge */
    CALLER_OAUTH_GRANT,  /* an app's or a personal token of someone who signed in */
};

/* Who is calling, as the transport established it. */
struct caller {
    const char *name; /* unique to this caller, and never parsed: it owns watches and tasks, and is audited */
    enum tier tier;   /* the most that they may do */
    const char *const *connections; /* NULL for all */
    const char *forge_token;        /* their own: the operator's tokens are then never used */
    enum caller_kind kind;
    const char *account;    /* whose rate limits apply, which a person's callers share; NULL for the operator */
    const char *credential; /* the id of a stored token or grant, or the hash of a forge token; otherwise NULL */
};

/* Whoever started the process. */
extern const struct caller caller_operator;

/* What a daemon adds to every call. All are optional. */
struct call_hooks {
    /* After policy, before anything is sent. Returns why the call must not run, or NULL. */
    const char *(*admit)(void *context, const struct call *call);
    /* When a call ends, however it does. `call->args` and `call->forge` may be NULL. */
    void (*audit)(void *context, const struct call *call, bool cancelled);
    /* The memory of the calls in flight has grown, or shrunk, by this much. */
    void (*charge)(void *context, int64_t bytes);
    /* By how much it may still grow. */
    size_t (*spare)(void *context);
    void *context;
};

/* What outlives a reload of the configuration. All of a server's engines share one. */
struct runtime {
    size_t references;
    struct list locks, histories, watches, watch_buckets, tasks;
    struct arena arena;             /* for what the layers above keep here */
    struct archive_cache *archives; /* NULL until the first search */
    size_t call_memory;             /* charged to the calls in flight; see memory.h */
    struct fair_queue memory_queue; /* the calls that wait for some of it */
    bool stopping;                  /* the process has been told to end */
};

struct engine {
    size_t references; /* each call holds one, so a reload does not disturb calls in flight */
    struct config *config;
    const struct tool_group *const *catalog; /* NULL-terminated */
    struct runtime *runtime;
    struct list forges;
    struct workspace *workspace; /* NULL when there is none */
    struct call_hooks hooks;
    size_t max_call_memory;
};

/* Takes over `config`. Check its `error` afterwards: toolset and tool names are checked here. */
struct engine *engine_new(struct config *config, const struct tool_group *const *catalog);
/* For a new engine that no call has used yet: it takes over the runtime of the one that it replaces. */
void engine_succeed(struct engine *engine, const struct engine *previous);
struct engine *engine_retain(struct engine *engine);
void engine_release(struct engine *engine);

/* For: for (struct tool_cursor at = {0}; engine_next_tool(engine, &at);) */
struct tool_cursor {
    const struct tool_group *group;
    const struct tool *tool;
    size_t groups_done;
};

bool engine_next_tool(const struct engine *engine, struct tool_cursor *cursor);
const struct tool *engine_tool(const struct engine *engine, struct str name);
const char *engine_toolset(const struct engine *engine, const struct tool *tool);

/* The forge after `previous`, or the first for NULL, among those that the caller may use. */
struct forge *engine_next_forge(const struct engine *engine, const struct caller *caller, const struct forge *previous);
/* A deep copy. */
const struct caller *caller_copy(struct arena *arena, const struct caller *caller);
