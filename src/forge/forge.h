/* A connection in use: its HTTP client, and what has been learnt about the server. */
#pragma once

#include "base/list.h"
#include "forge/dialect.h"

struct forge {
    struct list link; /* for the owner */
    struct arena arena;
    const struct connection *connection;
    struct http_client *http;
    struct url api;
    enum forge_kind kind; /* FORGE_UNKNOWN until configured or detected */
    const struct dialect *dialect;
    const struct endpoint *endpoints[ENDPOINT_COUNT]; /* of this version; read them through forge_endpoint */
    char version_text[48];
    struct forge_version version;
    uint64_t version_valid_until;
    int64_t page_cap; /* the most rows that a page holds */
    uint64_t page_cap_valid_until;
    struct forge *ci;              /* the Woodpecker server that runs its CI, or NULL */
    const struct forge *parent;    /* in that server's struct: the forge whose CI it runs, and whose policy applies */
    const char *const *everywhere; /* the allow-list that applies to every connection, or NULL */
    struct buf remotes;            /* the "owner/repo" of each of the checkout's remotes here, a line each */
    struct buf pull_heads[16];     /* that pull requests were last seen to have: see ops/pull.h */
    bool from_workspace;           /* found through a remote, not configured */
    bool retired;                  /* no remote leads to it now; it stays for the calls that still use it */
    bool has_refused_org_labels;   /* to some token, so the next look-up of labels prepares for that */
    const char *borrowed_token;    /* from gh or glab: see engine/login.h */
};

/* How long a server's version and settings are taken to stay the same. */
#define FORGE_FACTS_MS ((uint64_t)5 * 60 * 1000)

/* The connection must outlive the forge. */
struct forge *forge_new(const struct config *config, const struct connection *connection);
void forge_free(struct forge *forge);

/* Forgejo or Gitea, or not yet known. */
bool forge_is_native(const struct forge *forge);

/* Adds the header lines that only the forge's own origin may see. `token` may be NULL. */
void forge_add_credentials(const struct forge *forge, const char *token, struct buf *lines);

/* Takes in the reply to GET /version. Only some versions reveal the kind. */
void forge_learn_version(struct forge *forge, struct str text);
/* As the configuration spells it. */
const char *forge_flavour_name(const struct forge *forge);
/* Whether its kind and version have been learnt, or never matter. */
bool forge_knows_flavour(const struct forge *forge);
/* NULL when the forge lacks the endpoint. For one that varies, the flavour must have been learnt first. */
const struct endpoint *forge_endpoint(const struct forge *forge, enum endpoint_id id);
/* Why the forge lacks it, as a sentence; or NULL. */
const char *forge_endpoint_denial(struct arena *arena, const struct forge *forge, enum endpoint_id id);
/* Whether any version of the forge that is configured has it. This does not change with what is learnt. */
bool forge_may_serve(const struct forge *forge, enum endpoint_id id);

/* Whether any "repositories" setting applies. */
bool forge_is_confined(const struct forge *forge);
/* Whether those settings allow "owner/repo". */
bool forge_allows(const struct forge *forge, const char *full_name);
/* The "owner/repo" that a URL on this forge's API or site leads to; NULL for a URL elsewhere. */
const char *forge_repository_at(struct arena *arena, const struct forge *forge, const struct url *url);
