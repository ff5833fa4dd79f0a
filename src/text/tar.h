/* Reads a tar archive as git writes it (ustar with pax headers), as it arrives in pieces. */
#pragma once

#include "base/arena.h"

/* Of a pax header, which holds a long path. */
#define TAR_MAX_EXTENSION (64 * KIB)

enum tar_kind { TAR_FILE, TAR_DIRECTORY, TAR_OTHER };

struct tar_handler {
    /* `path` has no trailing slash, and is valid until the entry ends. Returns whether its content is wanted. */
    bool (*on_entry)(void *context, struct str path, enum tar_kind kind);
    /* The content in pieces, unless there is none. */
    void (*on_content)(void *context, struct str bytes, bool is_last);
};

/* Lives as long as the arena. */
struct tar_reader *tar_reader_new(struct arena *arena, const struct tar_handler *handler, void *context);
/* False when the input is not such an archive. */
bool tar_reader_feed(struct tar_reader *reader, struct str bytes);
/* How many bytes can be fed with at most one call of the handler. */
uint64_t tar_reader_piece_size(const struct tar_reader *reader);
/* Whether the archive's end mark has been read. */
bool tar_reader_ended(const struct tar_reader *reader);
