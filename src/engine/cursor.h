/* Where a result that was cut goes on. Callers see it as the opaque argument "cursor", which `next` carries. */
#pragma once

#include "base/arena.h"

struct cursor {
    uint64_t position;    /* in whatever the tool counts: bytes, rows or failures */
    uint32_t fingerprint; /* of what came before, so that a change to it is noticed */
    bool generated;       /* a diff has come to its generated files */
    const char *commit;   /* the one that the earlier parts were of, or NULL */
};

/* Empty text is the start. False for text that cursor_format did not write. */
bool cursor_parse(struct arena *arena, struct str text, struct cursor *cursor);
/* NULL for the start. */
const char *cursor_format(struct arena *arena, const struct cursor *cursor);
