/* Users by name, and the caller's own account. */
#pragma once

#include "engine/call.h"

/* A parameter check: a user's name, with or without "@". */
const char *check_user_name(struct arena *arena, struct str *text);

/* An operation: sets `name` to the caller's own. On Forgejo and Gitea it seldom needs the scope read:user. */
void call_read_own_name(struct call *call, const char **name);
/* For a user's name, or a list of them: whether one is "me", and putting `own_name` in its place. */
bool includes_me(const struct json *users);
void replace_me(struct json *users, const char *own_name);
/* The first step of a preparation that does both. */
struct next prepare_me(struct call *call);
