/* Users by name, and the caller's own account. */
#pragma once

#include "engine/call.h"

/* A parameter check: a user's name, with or without "@". */
const char *check_user_name(struct arena *arena, struct str *text);
/* The first step of a preparation that sends the caller's own name in place of "me". */
struct next prepare_me(struct call *call);
