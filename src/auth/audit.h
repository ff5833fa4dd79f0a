/* The record of who changed what. */
#pragma once

#include "engine/engine.h"

/* "ok", "error" or "cancelled", for a call that has ended. */
const char *audit_outcome(const struct call *call, bool cancelled);
/* Writes one line of JSON to standard error, at any log level, if the call is a write or an elevated one. */
void audit_call(const struct call *call, const char *outcome);
