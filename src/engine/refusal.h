/* Works out why the forge answered a request with an error status, asking it more where the status alone misleads. */
#pragma once

#include "engine/call.h"
#include "forge/features.h"

struct refusal {
    const struct endpoint *endpoint;
    const struct forge_attempt *attempt;
    struct str body;
    struct outcome *outcome; /* comes with status and retry_after, and is given the rest */
};

/* An operation, which never fails the call. */
void call_explain_refusal(struct call *call, const struct refusal *refusal);

/* For where the forge does not refuse by itself. An operation, to run beside a tool's first reads: it fails the call if
 * the feature is off or external in the call's repository or, for a tool that writes, if an archive or a mirror rules
 * the write out. A token that may not read the repository's settings passes. */
void call_require_feature(struct call *call, enum feature feature);
/* The same for a tool that has read ENDPOINT_REPOSITORY with all its fields. False after failing the call. */
bool require_feature(struct call *call, const struct json *repository, enum feature feature);
