/* Works out why the forge answered a request with an error status, asking it more where the status alone misleads. */
#pragma once

#include "engine/call.h"

struct refusal {
    const struct endpoint *endpoint;
    const struct forge_attempt *attempt;
    struct str body;
    struct outcome *outcome; /* comes with status and retry_after, and is given the rest */
};

/* An operation, which never fails the call. */
void call_explain_refusal(struct call *call, const struct refusal *refusal);
