/* Allocation that cannot fail: running out of memory ends the process. */
#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Returns its argument, which an allocator just returned, unless that is NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));
void *alloc_zeroed(size_t size) __attribute__((returns_nonnull));

#define NEW(type) ((type *)alloc_zeroed(sizeof(type)))
