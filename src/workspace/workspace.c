/*  find the checkout's root --+--> (none) publish that ------------------------------------+--> wake the waiters
 *                             +--> (its files are as they were) --+--> check the logins ---+
 *                             +--> run `git config`, and publish -+ */
#include "workspace/workspace.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/file_version.h"
#include "base/log.h"
#include "config/sources.h"
#include "workspace/git.h"

#define MAX_LISTING (8 * MIB)

enum { TIMEOUT_MS = 10000, FIRST_RETRY_MS = 1000, LAST_RETRY_MS = 60000 };

struct seen_version {
    const char *path;
    uint64_t version;
};

static void watch(struct workspace *workspace, const char *const *paths)
{
    for (; *paths; paths++)
        ARRAY_PUSH(&workspace->versions, struct seen_version, *paths, file_version(*paths));
}

static bool files_changed(struct workspace *workspace)
{
    const struct seen_version *files = ARRAY_ITEMS(&workspace->versions, struct seen_version);
    for (size_t i = 0; i < ARRAY_COUNT(&workspace->versions, struct seen_version); i++)
        if (file_version(files[i].path) != files[i].version)
            return true;
    return login_files_version(&workspace->mapping.login_files) != workspace->logins_version;
}

static void checkout_free(struct checkout *checkout)
{
    if (checkout)
        arena_free(&checkout->arena);
    free(checkout);
}

static struct checkout *locate(const struct workspace *workspace)
{
    struct checkout *checkout = NEW(struct checkout);
    checkout->root = checkout_find_root(&checkout->arena, workspace->mapping.config->workspace);
    if (checkout->root)
        return checkout;
    checkout_free(checkout);
    return NULL;
}

/* What must differ between two discoveries for the generation to move on. */
static void add_summary(struct buf *out, const struct checkout *checkout)
{
    buf_printf(out, "%s %s", checkout->root, checkout->problem ? checkout->problem : "");
    for (const struct remote *remote = checkout->remotes; remote; remote = remote->next) {
        if (remote->connection)
            buf_printf(out, "\n%s %s %s/%s", remote->name, remote->connection->name, remote->owner, remote->repo);
        else
            buf_printf(out, "\n%s %s", remote->name, remote->problem);
    }
}

static void log_problems(const struct checkout *checkout)
{
    if (checkout->problem)
        log_warn("the checkout %s cannot be used: %s", checkout->root, checkout->problem);
    for (const struct remote *remote = checkout->remotes; remote; remote = remote->next)
        if (remote->problem)
            log_warn("the remote \"%s\" is not used: %s", remote->name, remote->problem);
}

static void publish(struct workspace *workspace, struct checkout *checkout)
{
    checkout_free(workspace->checkout);
    workspace->checkout = checkout;
    struct buf summary = {0};
    if (checkout)
        add_summary(&summary, checkout);
    if (!str_equal(buf_str(&summary), buf_str(&workspace->summary))) {
        workspace->generation += workspace->discovered;
        if (checkout)
            log_problems(checkout);
    }
    buf_free(&workspace->summary);
    workspace->summary = summary;
    workspace->discovered = true;
    workspace->on_discovery(workspace->context);
}

static bool refresh(struct workspace *workspace);

static void wake_if_current(struct workspace *workspace)
{
    /* A waiter may have come after a change that this round was too early to see. */
    if (!refresh(workspace))
        return;
    for (struct list *link; (link = list_shift(&workspace->waiters));) {
        struct deferred *wake = CONTAINER_OF(link, struct deferred, link);
        loop_soon(wake, wake->run, wake->context);
    }
}

static void on_login_checked(void *context, bool changed)
{
    struct workspace *workspace = context;
    workspace->generation += changed;
    wake_if_current(workspace);
}

static void end_discovery(struct workspace *workspace, struct str problem)
{
    struct checkout *checkout = workspace->pending;
    workspace->pending = NULL;
    workspace->git = NULL;
    timer_free(&workspace->timeout);
    if (problem.len == 0) {
        watch(workspace, checkout_read_settings(checkout, buf_str(&workspace->listing)));
        mapping_apply(&workspace->mapping, checkout);
    } else {
        checkout->problem = arena_cstr(&checkout->arena, problem);
    }
    workspace->retry_ms = checkout->problem ? MIN(MAX(workspace->retry_ms * 2, FIRST_RETRY_MS), LAST_RETRY_MS) : 0;
    workspace->retry_at = loop_now() + workspace->retry_ms;
    buf_free(&workspace->listing);
    publish(workspace, checkout);
    wake_if_current(workspace);
}

static bool on_listing(void *context, struct str bytes)
{
    struct workspace *workspace = context;
    buf_add(&workspace->listing, bytes);
    if (workspace->listing.len <= MAX_LISTING)
        return true;
    end_discovery(workspace, STR("git's configuration is larger than 8 MiB"));
    return false;
}

static void on_listed(void *workspace, int status, struct str errors)
{
    end_discovery(workspace, status == 0 ? STR("") : errors.len > 0 ? errors : STR("git config failed"));
}

static void on_timeout(void *context)
{
    struct workspace *workspace = context;
    process_cancel(workspace->git);
    end_discovery(workspace, STR("git config did not answer within 10 s"));
}

static void discover(struct workspace *workspace, struct checkout *checkout)
{
    static const struct process_handler handler = {on_listing, on_listed};
    uint64_t logins_version = login_files_version(&workspace->mapping.login_files);
    workspace->mapping.logins_read &= logins_version == workspace->logins_version;
    workspace->logins_version = logins_version;
    workspace->versions.len = 0;
    watch(workspace, workspace->user_files);
    watch(workspace, checkout_own_files(&checkout->arena, checkout->root));
    struct process_options options = git_options(&checkout->arena, checkout, GIT_READ,
                                                 WORDS("config", "--list", "--show-scope", "--show-origin", "-z"));
    workspace->pending = checkout;
    workspace->git = process_start(&options, &handler, workspace);
    timer_start(&workspace->timeout, TIMEOUT_MS, on_timeout, workspace);
}

/* False while discovery is under way. */
static bool refresh(struct workspace *workspace)
{
    if (workspace->pending || workspace->logins.checking)
        return false;
    struct checkout *found = locate(workspace), *known = workspace->checkout;
    if (!found) {
        if (known || !workspace->discovered)
            publish(workspace, NULL);
        return true;
    }
    if (workspace->discovered && known && strcmp(found->root, known->root) == 0 && !files_changed(workspace) &&
        !(known->problem && loop_now() >= workspace->retry_at)) {
        checkout_free(found);
        return logins_refresh(&workspace->logins, known);
    }
    discover(workspace, found);
    return false;
}

bool workspace_await(struct workspace *workspace, struct deferred *waiter, void (*ready)(void *), void *context)
{
    if (refresh(workspace))
        return true;
    *waiter = (struct deferred){.run = ready, .context = context};
    list_append(&workspace->waiters, &waiter->link);
    return false;
}

struct workspace *workspace_new(struct config *config, void (*on_discovery)(void *context), void *context)
{
    struct workspace *workspace = NEW(struct workspace);
    workspace->mapping = (struct mapping){config, login_files_find(config)};
    workspace->logins = (struct logins){&workspace->mapping, on_login_checked, workspace};
    workspace->on_discovery = on_discovery;
    workspace->context = context;
    list_init(&workspace->waiters);
    struct buf *files = arena_buf(&config->arena);
    argv_add(files, WORDS(config_path(config, "~/.gitconfig", NULL),
                          config_xdg_path(config, "XDG_CONFIG_HOME", ".config", "git/config")));
    workspace->user_files = argv_of(files);
    workspace->checkout = locate(workspace);
    return workspace;
}

void workspace_free(struct workspace *workspace)
{
    if (workspace->git)
        process_cancel(workspace->git);
    timer_free(&workspace->timeout);
    logins_free(&workspace->logins);
    checkout_free(workspace->pending);
    checkout_free(workspace->checkout);
    buf_free(&workspace->listing);
    buf_free(&workspace->versions);
    buf_free(&workspace->summary);
    free(workspace);
}
