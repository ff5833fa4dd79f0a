#include "engine/login.h"

#include <stdlib.h>

#include "base/secrets.h"
#include "engine/child.h"

/* A locked keyring can keep either program waiting. */
enum { PATIENCE_MS = 20000 };

bool login_applies(const struct call *call)
{
    return !forge_is_native(call->forge) && !call->forge->connection->token && !call->caller->forge_token;
}

static const char *program_of(const struct forge *forge)
{
    return forge->kind == FORGE_GITHUB ? "gh" : "glab";
}

static struct next keep_token(struct call *call)
{
    const struct child *child = call->state;
    struct forge *forge = call->forge;
    struct str token = str_of(child_text(call, child));
    if (child->status != 0 || token.len == 0 || !str_is_word(token, "-._~+/="))
        forge->borrowed_token = NULL;
    else if (!str_is(token, forge->borrowed_token))
        forge->borrowed_token = secrets_keep(&forge->arena, token);
    if (forge->borrowed_token || !forge->from_workspace)
        return done();
    const char *host = forge->connection->base.authority;
    return call_fail(call, "There is no token for %s: %s. Run `%s auth login --hostname %s`, then try again.", host,
                     child->status == PROCESS_NOT_STARTED
                         ? child->errors
                         : arena_printf(call->arena, "%s is not logged in there", program_of(forge)),
                     program_of(forge), host);
}

/* glab offers the token in its environment to any host, so that is passed on only for the host it was set for. */
static bool environment_is_for(const char *authority)
{
    const char *const *name = WORDS("GITLAB_HOST", "GITLAB_URI", "GL_HOST");
    while (*name && str_of(getenv(*name)).len == 0)
        name++;
    struct str host = str_of(*name ? getenv(*name) : "gitlab.com");
    if (!str_take_prefix(&host, "https://"))
        str_take_prefix(&host, "http://");
    return str_is_nocase(str_cut(&host, '/'), authority);
}

struct next login_ask(struct call *call)
{
    static const char *const github_variables[] = {"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN",
                                                   "GITHUB_ENTERPRISE_TOKEN", NULL};
    static const char *const gitlab_variables[] = {"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", NULL};
    const char *host = call->forge->connection->base.authority;
    bool github = call->forge->kind == FORGE_GITHUB;
    struct child *child = CALL_STATE(call, struct child);
    child->optional = true;
    /* Outside the checkout, where glab would also read the repository's settings. */
    call_child(call, program_of(call->forge),
               &(struct process_options){github ? WORDS("gh", "auth", "token", "--hostname", host)
                                                : WORDS("glab", "config", "get", "token", "--host", host),
                                         "/",
                                         WORDS("GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false",
                                               "GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false"),
                                         github                     ? github_variables
                                         : environment_is_for(host) ? gitlab_variables
                                                                    : NULL},
               child);
    call_give_up_after(call, PATIENCE_MS);
    return then(keep_token);
}
