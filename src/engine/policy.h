/* Who may do what. Every way in (a listed tool, call_*_tool, a resource, the command line) ends up here. */
#pragma once

#include "engine/engine.h"

enum tier tool_tier(const struct tool *tool);
/* The most that the caller may do on a forge. */
enum tier policy_tier(const struct engine *engine, const struct caller *caller, const struct forge *forge);
/* Why that is the read tier, or NULL. `forge` is NULL for a write that involves none. */
const char *policy_write_denial(const struct engine *engine, const struct caller *caller, const struct forge *forge);
/* Why that is not the elevated tier, or NULL. */
const char *policy_elevated_denial(const struct engine *engine, const struct caller *caller, const struct forge *forge);

/* Why the caller cannot use the tool anywhere, or NULL. */
const char *policy_tool_denial(const struct engine *engine, const struct caller *caller, const struct tool *tool);
bool policy_lists(const struct engine *engine, const struct caller *caller, const struct tool *tool);
/* The error for a name that is no tool, with the nearest ones that the caller can use. */
const char *policy_unknown_tool(struct arena *arena, const struct engine *engine, const struct caller *caller,
                                struct str name);

/* The whole error for a call that was stopped for this reason. */
const char *policy_refusal(const struct call *call, const char *denial);
/* Why the call must not go to its connection and repository, or NULL. */
const char *policy_target_denial(const struct call *call);
/* Why the call must not reach "owner/repo" on its connection, or NULL. */
const char *policy_repository_denial(const struct call *call, const char *full_name);
/* Why a request of the call must not follow a redirect, or NULL. */
const char *policy_redirect_denial(const struct call *call, const struct url *to);
/* The only token that this call may send, or NULL. */
const char *policy_token(const struct call *call);
