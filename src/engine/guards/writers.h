/* Finds out who can write to a repository, and keeps that in the caller's history. */
#pragma once

#include "engine/guards/history.h"

/* An operation, which never fails the call. `is_strict` takes nothing from earlier calls. */
void call_read_writers(struct call *call, const char *connection, const char *repository, bool is_strict);
/* Without a list of writers, only the owner is known to be one. */
bool is_writer(const struct visit *visit, struct str user);
