/* Runs a row: one request, made from its endpoint and parameters, and answered through its view.
 * A tool with steps can do its own part first, and then hand over to these. They take over the call's state. */
#pragma once

#include "engine/listing.h"

/* The step that a row without `start` gets. */
struct next rest_run(struct call *call);

/* The row's request or listing, to be adjusted and passed on below. A listing fails the call if "fields" asks for what
 * this forge's list does not have. */
struct request rest_request(const struct call *call);
struct listing rest_listing(struct call *call);

struct next rest_send(struct call *call, const struct request *request);
struct next rest_list(struct call *call, const struct listing *listing);

/* Writes a write's reply members: the fields of `result` that identify it in that endpoint's view, and "not_applied"
 * for whatever the forge dropped. */
void rest_add_written(struct call *call, enum endpoint_id endpoint, const struct json *result);
