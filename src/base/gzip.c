#include "base/gzip.h"

#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"

enum { GZIP_FRAMING = 16 };

bool gunzip_step(struct gunzip *gunzip, struct str *input, char *space, size_t space_len, struct str *output)
{
    *output = (struct str){space, 0};
    if (!gunzip->zlib) {
        gunzip->zlib = NEW(z_stream);
        if (inflateInit2(gunzip->zlib, MAX_WBITS + GZIP_FRAMING) != Z_OK)
            return false;
    }
    z_stream *zlib = gunzip->zlib;
    if (gunzip->ended) {
        if (input->len == 0)
            return true;
        inflateReset(zlib);
    }
    uInt offered = (uInt)MIN(input->len, UINT_MAX);
    zlib->next_in = (const Bytef *)input->data;
    zlib->avail_in = offered;
    zlib->next_out = (Bytef *)space;
    zlib->avail_out = (uInt)space_len;
    int status = inflate(zlib, Z_NO_FLUSH);
    *input = str_skip(*input, offered - zlib->avail_in);
    output->len = space_len - zlib->avail_out;
    gunzip->ended = status == Z_STREAM_END;
    return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
}

void gunzip_free(struct gunzip *gunzip)
{
    if (gunzip->zlib)
        inflateEnd(gunzip->zlib);
    free(gunzip->zlib);
    *gunzip = (struct gunzip){0};
}
