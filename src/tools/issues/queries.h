/* Lists of issues. The filters and sorts that the forge would ignore or get wrong are applied here. */
#pragma once

#include "engine/call.h"

/* The first steps of list_issues and search_issues. */
struct next issues_list(struct call *call);
struct next issues_search(struct call *call);
