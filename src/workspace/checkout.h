/* What is known about a git checkout at one moment. */
#pragma once

#include <stdio.h>

#include "config/config.h"

enum remote_scheme { REMOTE_HTTP, REMOTE_HTTPS, REMOTE_SSH };

/* A remote's URL, taken apart. It never holds the URL's credentials. */
struct remote_address {
    enum remote_scheme scheme;
    const char *host;      /* lower case */
    const char *authority; /* the host, and the port if one is stated */
    uint16_t port;
    struct str path; /* without outer slashes and ".git" */
};

struct remote {
    struct remote *next;
    const char *name;
    struct remote_address address;
    const struct connection *connection; /* NULL when no connection serves it */
    const char *owner, *repo;            /* with a connection */
    const char *problem;                 /* without: why, and what to add */
};

struct git_setting {
    struct git_setting *next;
    const char *key, *value;
};

struct checkout {
    struct arena arena;
    const char *root;
    struct git_setting *settings; /* latest first */
    const char *const *filters;   /* the names of the content filters that the settings define */
    struct remote *remotes;       /* those on another host, the leading one first */
    const char *problem;          /* why git's configuration could not be read */
};

/* The path itself if it is absolute, and else the path under the directory. */
const char *path_from(struct arena *arena, const char *directory, struct str path);
/* The root of the checkout that holds an absolute directory, or NULL. Only looks at files. */
const char *checkout_find_root(struct arena *arena, const char *directory);
const char *checkout_git_directory(struct arena *arena, const char *root);
/* The files, there or not, that hold the checkout's own configuration and its HEAD. */
const char *const *checkout_own_files(struct arena *arena, const char *root);

/* The commits at which a shallow clone's history is cut off, one on each line. `checkout` may be NULL. */
struct str checkout_shallow_commits(struct arena *arena, const struct checkout *checkout);

struct checkout_file {
    FILE *stream;     /* the caller closes it */
    const char *path; /* from the root, with links resolved */
    size_t size;
};

/* Opens a regular file that lies in the checkout and outside git's own folders. Returns why it cannot, or NULL. */
const char *checkout_open_file(struct arena *arena, const struct checkout *checkout, const char *path,
                               struct checkout_file *file);

/* Takes in the output of `git config --list --show-scope --show-origin -z`, and returns the files that it came from. */
const char *const *checkout_read_settings(struct checkout *checkout, struct str listing);
/* The value in force for "section.subsection.key", or NULL. `subsection` may be NULL. */
const char *checkout_setting(const struct checkout *checkout, const char *section, const char *subsection,
                             const char *key);
/* The remote that the settings say a branch is pushed to, or NULL. */
const char *checkout_push_remote(const struct checkout *checkout, const char *branch);
/* False for a URL that names no host, such as a local path. `insteadOf` is applied first. */
bool checkout_read_address(const struct checkout *checkout, struct arena *arena, const char *url,
                           struct remote_address *address);

/* The first remote that maps to the connection, or to any for NULL. */
const struct remote *checkout_first_remote(const struct checkout *checkout, const struct connection *connection);
