#include "engine/login.h"

#include "base/secrets.h"
#include "engine/child.h"
#include "workspace/cli_token.h"

/* A locked keyring can keep either program waiting. */
enum { PATIENCE_MS = 20000 };

bool login_applies(const struct call *call)
{
    return !forge_is_native(call->forge) && !call->forge->parent && !call->forge->connection->token &&
           !call->caller->forge_token;
}

static struct next keep_token(struct call *call)
{
    const struct child *child = STATE_OF(call, struct child);
    struct forge *forge = call->forge;
    struct str token = cli_token_parse(child->status, buf_str(child->output));
    if (token.len == 0)
        forge->borrowed_token = NULL;
    else if (!str_is(token, forge->borrowed_token))
        forge->borrowed_token = secrets_keep(&forge->arena, token);
    if (forge->borrowed_token || !forge->from_workspace)
        return done();
    return call_fail(call, "The connection cannot be used: %s.",
                     cli_token_problem(call->arena, forge->connection, child->status, str_of(child->errors)));
}

struct next login_ask(struct call *call)
{
    struct child *child = CALL_STATE(call, struct child);
    struct process_options options = cli_token_options(call->arena, call->forge->connection);
    child->optional = true;
    call_child(call, cli_token_program(call->forge->connection), &options, child);
    call_give_up_after(call, PATIENCE_MS);
    return then(keep_token);
}
