/* A buffer as a growing array of one type. */
#pragma once

#include "base/buf.h"

/* Appends an item with these members: ARRAY_PUSH(points, struct point, .x = 1). */
#define ARRAY_PUSH(buf, type, ...) buf_add(buf, (struct str){(const char *)&(type){__VA_ARGS__}, sizeof(type)})
#define ARRAY_COUNT(buf, type) ((buf)->len / sizeof(type))
/* Never NULL, so that it can go to qsort and bsearch. Valid until the buffer next grows. */
#define ARRAY_ITEMS(buf, type) ((type *)(void *)(buf_reserve(buf, 0) - (buf)->len))
