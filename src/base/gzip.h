/* Streaming gzip decompression. Zeroed is ready for use. */
#pragma once

#include "base/str.h"

struct gunzip {
    struct z_stream_s *zlib;
    bool ended; /* the input so far ends a gzip member, checksum and all */
};

/* Consumes from `input` and fills `space`, setting `output` to the part used. False when the data is corrupt.
 * More output may be waiting while `output` fills `space`. */
bool gunzip_step(struct gunzip *gunzip, struct str *input, char *space, size_t space_len, struct str *output);
void gunzip_free(struct gunzip *gunzip);
