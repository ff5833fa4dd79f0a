#include "auth/audit.h"

#include <stdio.h>

#include "base/json_write.h"
#include "base/secrets.h"
#include "base/timestamp.h"
#include "engine/call.h"
#include "engine/policy.h"

const char *audit_outcome(const struct call *call, bool cancelled)
{
    return cancelled ? "cancelled" : call->reply->is_error ? "error" : "ok";
}

static const char *repository_of(const struct call *call)
{
    if (!call->args)
        return NULL;
    if (strcmp(call->tool->name, "create_repo") != 0)
        return call_repository(call);
    const char *organization = arg_cstr(call, "organization"), *name = arg_cstr(call, "name");
    return organization ? arena_printf(call->arena, "%s/%s", organization, name) : name;
}

void audit_call(const struct call *call, const char *outcome)
{
    const struct tool *tool = call->tool;
    /* A tool that only runs another leaves the line to that one, unless it was itself refused. */
    if (tool_tier(tool) == TIER_READ || (tool->scope == SCOPE_SERVER && call->args))
        return;
    struct buf *line = arena_buf(call->arena);
    json_open(line, '{');
    json_put_cstr(line, "audit", tier_names[tool_tier(tool)]);
    json_put_cstr(line, "time", timestamp_format(call->arena, timestamp_now()));
    json_put_cstr(line, "caller", call->caller->name);
    json_put_cstr(line, "tool", tool->name);
    json_put_cstr(line, "connection", call->forge ? call->forge->connection->name : NULL);
    json_put_cstr(line, "repository", repository_of(call));
    json_put_cstr(line, "outcome", outcome);
    buf_add(line, STR("}\n"));
    secrets_redact(line, call->caller->forge_token);
    (void)fwrite(line->data, 1, line->len, stderr);
}
