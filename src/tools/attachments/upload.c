/* upload_attachment.
 *
 *  open --> copy a slice into the form, and scan it --> (lock the name, and read the release) --> send
 *               ^-------------------+
 *
 * The form is put together in a temporary file, so what is sent is exactly what was scanned, whatever happens to the
 * original meanwhile. */
#include <errno.h>
#include <stdio.h>

#include "base/suggest.h"
#include "crypto/crypto.h"
#include "engine/checkout.h"
#include "engine/guards/confirmation.h"
#include "engine/guards/publication.h"
#include "engine/guards/secrets.h"
#include "engine/lock.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "ops/spool.h"
#include "tools/catalog.h"

#define SLICE_BYTES (64 * KIB)

enum { BOUNDARY_BYTES = 16 };

struct upload {
    enum endpoint_id endpoint;
    FILE *file;         /* or else the content */
    struct str content; /* what is left of it */
    struct secret_scan scan;
    struct buf *boundary;
    struct spool *form;
    struct response release;
};

static struct next send_form(struct call *call)
{
    const struct upload *upload = STATE_OF(call, struct upload);
    json_each (asset, json_get(upload->release.json, "assets"))
        if (str_equal(json_get_str(asset, "name"), arg_str(call, "name")))
            return call_fail(call,
                             "The release already has a file %s, and two would share one URL. Choose another name, or "
                             "use delete_attachment first. Nothing was changed.",
                             quoted(call->arena, arg_str(call, "name")));
    const char *headers =
        arena_printf(call->arena, "Content-Type: multipart/form-data; boundary=%s\r\n", buf_cstr(upload->boundary));
    return rest_send(call, &(struct request){upload->endpoint, .headers = headers,
                                             .body_file = {fileno(upload->form->file), upload->form->size}});
}

static struct next read_release(struct call *call)
{
    call_fetch(call, &(struct request){ENDPOINT_ASSETS_OF_RELEASE}, &STATE_OF(call, struct upload)->release);
    return then(send_form);
}

static struct next finish_form(struct call *call)
{
    struct upload *upload = STATE_OF(call, struct upload);
    if (!spool_add(upload->form, str_of(arena_printf(call->arena, "\r\n--%s--\r\n", buf_cstr(upload->boundary)))) ||
        !spool_finish(upload->form) || !concerns_are_settled(call))
        return done();
    if (upload->endpoint != ENDPOINT_UPLOAD_TO_RELEASE)
        return then(send_form);
    call_lock_in_repository(call, "asset", arg_cstr(call, "name"));
    return then(read_release);
}

/* The engine has scanned content that came as an argument. */
static struct next copy_slice(struct call *call)
{
    struct upload *upload = STATE_OF(call, struct upload);
    char space[SLICE_BYTES];
    struct str slice = str_head(upload->content, sizeof space);
    upload->content = str_skip(upload->content, slice.len);
    if (upload->file) {
        slice = (struct str){space, fread(space, 1, sizeof space, upload->file)};
        if (ferror(upload->file))
            return call_fail(call, "%s cannot be read: %s. Nothing was changed.", upload->scan.place, strerror(errno));
        secret_scan_feed(call, &upload->scan, slice);
    }
    if (slice.len == 0)
        return then(finish_form);
    return spool_add(upload->form, slice) ? call_yield(call, copy_slice) : done();
}

/* The real name goes in the query, where it needs no quoting. */
static struct next begin_form(struct call *call)
{
    struct upload *upload = STATE_OF(call, struct upload);
    upload->boundary = arena_buf(call->arena);
    crypto_add_random_hex(upload->boundary, BOUNDARY_BYTES);
    upload->form = spool_new(call);
    spool_add(upload->form,
              str_of(arena_printf(call->arena,
                                  "--%s\r\nContent-Disposition: form-data; name=\"attachment\"; filename=\"file\"\r\n"
                                  "Content-Type: application/octet-stream\r\n\r\n",
                                  buf_cstr(upload->boundary))));
    return then(copy_slice);
}

static void close_file(void *file)
{
    (void)fclose(file);
}

static struct next open_file(struct call *call)
{
    struct upload *upload = STATE_OF(call, struct upload);
    const struct checkout *checkout = target_checkout(call->engine, call->caller);
    struct checkout_file file;
    const char *problem = checkout ? checkout_open_file(call->arena, checkout, arg_cstr(call, "file"), &file)
                                   : "the server is not running in a git checkout. Give \"content\" instead";
    upload->scan.place = arena_printf(call->arena, "the file %s", quoted(call->arena, arg_str(call, "file")));
    if (!problem) {
        arena_on_free(call->arena, close_file, upload->file = file.stream);
        problem = file.size > SPOOL_MAX_BYTES ? "it is larger than " SPOOL_LIMIT : NULL;
    }
    if (problem)
        return call_fail(call, "Cannot upload %s: %s. Nothing was changed.", upload->scan.place, problem);
    upload->scan.path = str_of(file.path);
    publication_note_checkout(call);
    call_guard_publication(call, call_repository(call));
    return then(begin_form);
}

static struct next upload_attachment(struct call *call)
{
    struct upload *upload = CALL_STATE(call, struct upload);
    if (!!arg(call, "index") + !!arg(call, "comment_id") + !!arg(call, "release_id") != 1)
        return call_fail(call, "Give exactly one of \"index\", \"comment_id\" and \"release_id\".");
    if (!arg(call, "content") == !arg(call, "file"))
        return call_fail(call, "Give either \"content\" or \"file\".");
    upload->endpoint = arg(call, "index")        ? ENDPOINT_UPLOAD_TO_ISSUE
                       : arg(call, "comment_id") ? ENDPOINT_UPLOAD_TO_COMMENT
                                                 : ENDPOINT_UPLOAD_TO_RELEASE;
    if (arg(call, "file"))
        return then(open_file);
    upload->content = arg_str(call, "content");
    if (arg_is(call, "encoding", "base64")) {
        struct buf *decoded = arena_buf(call->arena);
        if (!base64_decode(decoded, upload->content))
            return call_fail(call, "\"content\" is not base64, although \"encoding\" says so.");
        upload->content = buf_str(decoded);
    }
    return then(begin_form);
}

static const char *check_file_name(struct arena *arena, struct str *text)
{
    return strpbrk(text->data, "/\\") ? "a file's name, without folders" : check_title(arena, text);
}

static const struct param param_name = {"name", .check = check_file_name};
static const struct param param_comment_id = {"comment_id", PARAM_INTEGER, .local = true};
static const struct param param_release_id = {"release_id", PARAM_INTEGER, .local = true};
static const struct param param_content = {"content", PARAM_TEXT, .local = true};
static const struct param param_encoding = {"encoding", .choices = WORDS("utf-8", "base64"), .local = true};
static const struct param param_file = {"file", .description = "A path in the local checkout, instead of content",
                                        .exact = true, .local = true};

static const struct tool tools[] = {
    {
        .name = "upload_attachment",
        .summary = "Attach a file to an issue or pull request (index), a comment or a release. Answers with its URL.",
        .keywords = "attach asset binary file screenshot image release issue tarball",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_name),
        .optional =
            PARAMS(&param_index, &param_comment_id, &param_release_id, &param_content, &param_encoding, &param_file),
        .endpoint = ENDPOINT_UPLOAD_TO_ISSUE,
        .start = upload_attachment,
    },
};

const struct tool_group tools_attachment_writes = TOOL_GROUP("attachments", tools);
