/* list_pull_requests through a directory_adapter. The forge narrows what it can, and every filter is applied here. */
#pragma once

#include "engine/call.h"

/* A filter that is applied here reads at most this many of the forge's pages. */
enum { MAX_FILTERED_PULL_PAGES = 20 };

struct next adapted_list_pulls(struct call *call);
