#include "ops/pull_diff.h"

#include "engine/listing.h"

/* GitHub's list of a pull request's files ends there. */
enum { MOST_FILES_LISTED = 3000 };

struct reading {
    const char *index;
    const struct sink *sink;
    void *context;
    struct response whole;
    int64_t files_read;
    bool is_over;
    struct rows page;
};

/* Quotes as git does, so that no file's name can pass for a line of the diff. */
static void add_path(struct buf *out, const char *before, const char *prefix, struct str path)
{
    bool is_plain = !str_has_control(path) && !strpbrk(path.data, "\"\\");
    buf_printf(out, "%s%s%s", before, is_plain ? "" : "\"", prefix);
    for (size_t i = 0; i < path.len; i++) {
        unsigned char byte = (unsigned char)path.data[i];
        if (byte < ' ' || byte == '\x7f' || byte == '"' || byte == '\\')
            buf_printf(out, "\\%03o", byte);
        else
            buf_add_char(out, (char)byte);
    }
    buf_add_cstr(out, is_plain ? "" : "\"");
}

static void add_file(struct buf *out, const struct json *file)
{
    struct str path = json_get_str(file, "filename"), patch = json_get_str(file, "patch");
    struct str old_path = json_get(file, "previous_filename") ? json_get_str(file, "previous_filename") : path;
    bool added = str_is(json_get_str(file, "status"), "added"),
         deleted = str_is(json_get_str(file, "status"), "deleted");
    add_path(out, "diff --git ", "a/", old_path);
    add_path(out, " ", "b/", path);
    /* The list has no modes. */
    buf_add_cstr(out, added ? "\nnew file mode unknown" : deleted ? "\ndeleted file mode unknown" : "");
    if (!str_equal(old_path, path)) {
        add_path(out, "\nrename from ", "", old_path);
        add_path(out, "\nrename to ", "", path);
    }
    if (patch.len == 0) {
        buf_add_cstr(out, "\n\\ The forge shows no lines of this file: it is binary, too large, or the same\n");
        return;
    }
    add_path(out, "\n--- ", added ? "" : "a/", added ? STR("/dev/null") : old_path);
    add_path(out, "\n+++ ", deleted ? "" : "b/", deleted ? STR("/dev/null") : path);
    buf_add_char(out, '\n');
    buf_add(out, patch);
    buf_add_cstr(out, str_ends(patch, "\n") ? "" : "\n");
}

static struct next pass_on_page(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    struct buf *text = arena_buf(call->arena);
    json_each (file, reading->page.json)
        add_file(text, file);
    reading->files_read += reading->page.count;
    if (!reading->page.more && reading->files_read == MOST_FILES_LISTED)
        buf_printf(text, "\\ The forge lists at most %d files, so there may be more\n", MOST_FILES_LISTED);
    reading->is_over = !reading->sink->on_data(reading->context, buf_str(text)) || !reading->page.more;
    return done();
}

static struct next read_page(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    int64_t size = forge_endpoint(call->forge, ENDPOINT_PULL_PATCHES)->paging.size;
    call_list(call,
              &(struct listing){{ENDPOINT_PULL_PATCHES, VARS({"index", reading->index})},
                                .skip = reading->files_read,
                                .take = size ? size : call->forge->page_cap},
              &reading->page);
    return then(pass_on_page);
}

static struct next read_patches(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    if (reading->is_over)
        return done();
    call_round(call, read_page, reading, NULL);
    return then(read_patches);
}

static struct next check_whole(struct call *call)
{
    const struct outcome *outcome = &STATE_OF(call, struct reading)->whole.outcome;
    bool is_refused = outcome->status == HTTP_STATUS_NOT_ACCEPTABLE || outcome->status == HTTP_STATUS_NOT_FOUND;
    if (is_refused && forge_endpoint(call->forge, ENDPOINT_PULL_PATCHES))
        return then(read_patches);
    return outcome->error ? call_fail_with(call, outcome) : done();
}

static struct next read_whole(struct call *call)
{
    struct reading *reading = STATE_OF(call, struct reading);
    call_fetch(call,
               &(struct request){ENDPOINT_PULL_DIFF, VARS({"index", reading->index}), .sink = reading->sink,
                                 .context = reading->context, .optional = true},
               &reading->whole);
    return then(check_whole);
}

void call_read_pull_diff(struct call *call, int64_t index, const struct sink *sink, void *context)
{
    call_spawn(call, read_whole, ARENA_MAKE(call->arena, struct reading, var_int(call, index), sink, context), NULL);
}
