#include "tools/git/outgoing.h"

#include "base/suggest.h"
#include "engine/guards/secrets.h"
#include "text/diff.h"
#include "tools/git/worktree.h"

struct outgoing {
    struct call *call;
    struct child messages, patches, merges;
    struct secret_scan message_scan, file_scan, merge_scan;
    struct diff_parser *parser;
    struct buf *added; /* lines that are yet to be scanned */
    bool is_adding;
};

static void scan_added(struct outgoing *outgoing)
{
    if (outgoing->added->len > 0)
        secret_scan_feed(outgoing->call, &outgoing->file_scan, buf_str(outgoing->added));
    outgoing->added->len = 0;
}

static void on_file(void *context, const struct diff_file *file)
{
    struct outgoing *outgoing = context;
    struct arena *arena = outgoing->call->arena;
    scan_added(outgoing);
    outgoing->file_scan = (struct secret_scan){arena_printf(arena, "the file %s", quoted(arena, file->path)),
                                               arena_str(arena, file->path), outgoing->file_scan.tail};
}

static void on_line(void *context, const struct diff_file *file, const struct diff_line *line)
{
    (void)file;
    struct outgoing *outgoing = context;
    outgoing->is_adding = line->kind == DIFF_ADDITION || (line->kind == DIFF_REST && outgoing->is_adding);
    if (outgoing->is_adding)
        buf_add(outgoing->added, str_skip(line->raw, line->kind == DIFF_ADDITION));
    if (line->kind != DIFF_HUNK)
        return;
    scan_added(outgoing);
    outgoing->file_scan.tail->len = 0;
    outgoing->file_scan.lines_before = line->new_number - 1;
}

static bool on_patches(void *context, struct str bytes)
{
    struct outgoing *outgoing = context;
    diff_parser_feed(outgoing->parser, bytes);
    scan_added(outgoing);
    return !outgoing->call->outcome.error;
}

static bool on_messages(void *context, struct str bytes)
{
    struct outgoing *outgoing = context;
    secret_scan_feed(outgoing->call, &outgoing->message_scan, bytes);
    return !outgoing->call->outcome.error;
}

static bool on_merges(void *context, struct str bytes)
{
    struct outgoing *outgoing = context;
    secret_scan_feed(outgoing->call, &outgoing->merge_scan, bytes);
    return !outgoing->call->outcome.error;
}

static void read_log(struct call *call, const char *const *options, const char *const *range, struct child *git)
{
    struct buf *argv = arena_buf(call->arena);
    /* A push sends the commits themselves, whatever `git replace` shows in their place. */
    argv_add(argv, WORDS("-c", "core.useReplaceRefs=false", "log", "--no-notes", "--root", "--text", "--unified=0",
                         "--inter-hunk-context=0", GIT_DIFF_OPTIONS));
    argv_add(argv, options);
    argv_add(argv, range);
    call_git(call, GIT_READ, argv_of(argv), STR(""), git);
}

void call_scan_outgoing(struct call *call, const char *sha, const char *remote)
{
    static const struct diff_handler handler = {on_file, on_line};
    struct outgoing *outgoing = ARENA_NEW(call->arena, struct outgoing);
    *outgoing = (struct outgoing){call,
                                  {on_messages, outgoing},
                                  {on_patches, outgoing},
                                  {on_merges, outgoing},
                                  {"the commits' messages"},
                                  {.tail = arena_buf(call->arena)},
                                  {"the merge commits' own changes"},
                                  diff_parser_new(call->arena, &handler, outgoing),
                                  arena_buf(call->arena)};
    const char *const *range = WORDS(sha, "--not", arena_printf(call->arena, "--remotes=%s/*", remote), "--");
    read_log(call, WORDS("--no-patch", "--format=%an %ae%n%B"), range, &outgoing->messages);
    read_log(call, WORDS("--no-merges", "--format="), range, &outgoing->patches);
    /* A combined diff shows only what a merge has that none of its parents has. */
    read_log(call, WORDS("--merges", "--cc", "--format="), range, &outgoing->merges);
}
