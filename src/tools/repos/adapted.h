/* Answers a tool in the shape of its row's view, from the sources of a directory_adapter. */
#pragma once

#include "ops/sources.h"

/* These take over `call->state`. */
struct next adapted_get_repository(struct call *call);
struct next adapted_list_repositories(struct call *call);

/* Sets the reading's window to the call's page, and reads it. Fails the call if "fields" asks for what the source does
 * not have. */
void call_read_page(struct call *call, struct reading reading, struct found *page);
struct next adapted_answer_page(struct call *call, struct found *page);
