#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

void *must(void *allocated)
{
    if (!allocated) {
        (void)fputs("forgejo-mcp: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *alloc_zeroed(size_t size)
{
    return must(calloc(1, size));
}
