/* Runs a row: one request, made from its route and parameters, and answered through its view.
 * A tool with steps can do its own part first, and then hand over to these. They take over `call->state`. */
#pragma once

#include "engine/listing.h"

/* The step that a row without `start` gets. */
struct next rest_run(struct call *call);

/* The row's request or listing, to be adjusted and passed on below. */
struct request rest_request(const struct call *call);
struct listing rest_listing(const struct call *call);

struct next rest_send(struct call *call, const struct request *request);
struct next rest_list(struct call *call, const struct listing *listing);

/* Writes a write's reply members: the view's identifying fields of `result`, and "not_applied" for whatever the
 * forge dropped. */
void rest_add_written(struct call *call, const struct view *view, const struct json *result);
