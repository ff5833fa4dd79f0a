/* Flags, environment and file, merged into one structure in that order of precedence. */
#pragma once

#include "base/json.h"
#include "net/tls.h"
#include "net/url.h"

enum forge_kind { FORGE_UNKNOWN, FORGE_FORGEJO, FORGE_GITEA, FORGE_GITHUB, FORGE_GITLAB };

extern const char *const forge_kind_names[];
/* In any letter case; FORGE_UNKNOWN for another name. */
enum forge_kind forge_kind_named(struct str name);

/* A command-line program whose login can be borrowed: see workspace/cli_token.h. */
enum token_program { PROGRAM_NONE, PROGRAM_GH, PROGRAM_GLAB, PROGRAM_TEA, PROGRAM_FJ };

/* Among "repositories", this stands for those that the checkout's remotes lead to. */
#define REPOSITORIES_WORKSPACE "workspace"

struct connection {
    struct connection *next;
    const char *name;
    struct url base; /* its target is the sub-path without a trailing slash, so usually "" */
    enum forge_kind kind;
    const char *token, *elevated_token; /* NULL when absent */
    const char *headers;                /* whole lines, or NULL */
    struct tls_options tls;
    int64_t timeout_seconds;
    bool read_only, lockdown;
    const char *const *repositories; /* owner/repo patterns, or REPOSITORIES_WORKSPACE; NULL allows all */
    struct connection *ci;           /* the Woodpecker server that runs its CI, or NULL */
    const char *problem;             /* why it cannot be used, such as a token file that is missing */
    enum token_program renewer;      /* tea or fj, for a login of theirs that expires; `token` is then NULL */
    const char *login_name;          /* what that program calls the login */
};

/* From the command line. NULL and false mean "not given". */
struct config_flags {
    const char *file, *toolsets, *exclude_tools, *workspace;
    bool read_only;
};

struct config {
    struct arena arena;
    const char *path; /* of the file, or NULL */
    struct connection *connections;
    const char *default_connection; /* NULL when there are no connections */
    const struct json *hosts;       /* host or SSH alias to a connection's name or a kind of forge */
    bool elevated;                  /* the flag alone: see engine/policy.h */
    bool read_only;
    bool push;                       /* local git may fetch and push */
    bool forge_read_only;            /* but local git may write */
    const char *const *repositories; /* an allow-list for every connection, besides its own */
    bool lockdown, allow_private_to_public;
    const struct json *secret_paths; /* globs of the files that may hold keys and tokens, or NULL */
    const char *const *toolsets;     /* NULL for the default list */
    const char *const *excluded_tools;
    const char *workspace;
    size_t max_file_bytes, max_diff_bytes;
    struct buf *secret_variables; /* the names of those that the file takes secrets from, between commas; or NULL */
    struct daemon_config *daemon;
    const char *error; /* the first thing that was wrong */
};

/* The variables that config_load reads, other than those that hold a token or name the default connection or the file.
 * `setup` passes them on, so that a client's server is restricted as the shell's is. NULL-terminated. */
extern const char *const config_setting_variables[];

/* Never NULL: check `error`. Touches no network. */
struct config *config_load(const struct config_flags *flags);
/* Sets `secret_paths`. Without a path that is named, rather than excluded, nothing is allowed. */
void config_allow_secrets_in(struct config *config, const char *const *globs);
void config_free(struct config *config);
struct connection *config_connection(const struct config *config, const char *name);
/* A name that no connection has, quoted and followed by the nearest ones, to end a message with. */
const char *config_unknown_connection(struct config *config, const char *name);
