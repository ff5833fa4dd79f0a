#include "ops/spool.h"

#include <errno.h>
#include <uv.h>

#include "platform/files.h"

/* Room for what a form puts around a file of the largest size. */
#define ENVELOPE_BYTES KIB

static bool fail(struct spool *spool, const char *cause)
{
    call_fail(spool->call, "A temporary file cannot be written: %s. Nothing was changed.", cause);
    return false;
}

static void close_file(void *file)
{
    (void)fclose(file);
}

struct spool *spool_new(struct call *call)
{
    struct spool *spool = ARENA_MAKE(call->arena, struct spool, call);
    int descriptor = file_open_temporary();
    if (descriptor < 0)
        fail(spool, uv_strerror(descriptor));
    else
        arena_on_free(call->arena, close_file, spool->file = must(fdopen(descriptor, "w+b")));
    return spool;
}

bool spool_add(struct spool *spool, struct str bytes)
{
    spool->size += bytes.len;
    if (spool->size > SPOOL_MAX_BYTES + ENVELOPE_BYTES)
        return fail(spool, "the file is larger than " SPOOL_LIMIT);
    return spool->file && (fwrite(bytes.data, 1, bytes.len, spool->file) == bytes.len || fail(spool, strerror(errno)));
}

bool spool_finish(struct spool *spool)
{
    return spool->file &&
           ((fflush(spool->file) == 0 && fseek(spool->file, 0, SEEK_SET) == 0) || fail(spool, strerror(errno)));
}
