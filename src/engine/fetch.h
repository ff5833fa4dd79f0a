/* The operation that sends one request to the call's forge. It first learns the forge's flavour where the endpoint
 * depends on that, and fails with CAUSE_UNSUPPORTED where the forge lacks it. */
#pragma once

#include "engine/decoder.h"
#include "engine/request.h"

struct response {
    struct outcome outcome;
    /* In the model's fields: an object, or for a list an array. NULL after a failure, a tolerated status, or a write
     * that was answered with nothing. */
    struct json *json;
};

/* Without `response` or a sink, the reply's body is ignored. The result is for fetch_pause, and is valid as long as the
 * call's arena. */
struct fetch *call_fetch(struct call *call, const struct request *request, struct response *response);
/* For the engine: the same, leaving the result as text in `output`, with no tree built. */
void call_fetch_text(struct call *call, const struct request *request, struct response *response,
                     struct decoded *output);
/* Back-pressure for a sink. Harmless once the fetch has settled. */
void fetch_pause(struct fetch *fetch, bool paused);
