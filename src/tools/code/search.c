#include "base/json_write.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "engine/reply.h"
#include "ops/archive.h"
#include "ops/refs.h"
#include "ops/windows.h"
#include "text/glob.h"
#include "text/grep.h"
#include "tools/catalog.h"

enum { MAX_LINE_BYTES = 300, MAX_EXAMPLES = 5, MAX_EXAMPLE_BYTES = 300, PATHS_PER_SLICE = 100 };

/* Why a file was not searched: a verdict of grep's, or this. */
enum { LEFT_OUT = GREP_PAUSED + 1, REASON_COUNT };
static const char *const reason_names[REASON_COUNT] = {
    [GREP_BINARY] = "binary",
    [GREP_LFS_POINTER] = "lfs",
    [GREP_LINE_TOO_LONG] = "line_over_16_mib",
    [GREP_TOO_COSTLY] = "pattern_too_costly",
    [LEFT_OUT] = "export_ignore",
};

struct skipped {
    int64_t count;
    struct str examples[MAX_EXAMPLES];
};

struct search {
    struct call *call;
    const struct json *paths;
    struct listing page;
    struct archive_reading archive;
    struct grep grep;
    struct str path;
    bool is_last_piece;
    struct buf *scratch;
    struct findings {
        struct rows rows;
        int64_t files;
        struct skipped skipped[REASON_COUNT];
        bool has_submodules;
    } found;
};

/* The part of a long line around a column. */
static struct str clip(struct str line, size_t column)
{
    if (line.len > MAX_LINE_BYTES && column > MAX_LINE_BYTES / 2)
        line = str_skip(line, utf8_head(line, column - MAX_LINE_BYTES / 3).len);
    return utf8_head(line, MAX_LINE_BYTES);
}

/* Returns whether a line was clipped. */
static bool add_context(struct search *search, const char *key, struct str lines)
{
    bool clipped = false;
    search->scratch->len = 0;
    while (lines.len > 0) {
        struct str line = str_cut(&lines, '\n');
        clipped |= line.len > MAX_LINE_BYTES;
        buf_add(search->scratch, clip(line, 0));
        buf_add_char(search->scratch, '\n');
    }
    json_put_str(search->found.rows.text, key, buf_str(search->scratch));
    return clipped;
}

static void on_match(void *context, const struct grep_match *match)
{
    struct search *search = context;
    struct rows *rows = &search->found.rows;
    struct buf *out = rows->text;
    if (rows->total++ < search->page.skip)
        return;
    rows->more = rows->count == search->page.take || out->len > search->page.max_bytes;
    if (rows->more)
        return;
    rows->count++;
    json_open(out, '{');
    json_put_str(out, "path", search->path);
    json_put_int(out, "line", match->number);
    bool clipped = add_context(search, "before", match->before);
    json_put_text(out, "text", clip(match->found.line, match->found.column));
    clipped |= add_context(search, "after", match->after);
    json_put_flag(out, "clipped", clipped || match->found.line.len > MAX_LINE_BYTES);
    buf_add(out, STR("}\n"));
}

static void skip(struct search *search, unsigned reason, struct str path)
{
    struct skipped *skipped = &search->found.skipped[reason];
    if (skipped->count < MAX_EXAMPLES && reason != GREP_BINARY)
        skipped->examples[skipped->count] = arena_str(search->call->arena, utf8_head(path, MAX_EXAMPLE_BYTES));
    skipped->count++;
}

static bool on_entry(void *context, struct str path, enum tar_kind kind)
{
    struct search *search = context;
    bool chosen = kind == TAR_FILE && glob_chooses(search->paths, path);
    search->path = path;
    search->found.has_submodules |= str_is(path, ".gitmodules");
    if (chosen && pattern_is_out_of_time(search->grep.pattern)) {
        skip(search, GREP_TOO_COSTLY, path);
        return false;
    }
    search->found.files += chosen;
    return chosen;
}

static void take_verdict(struct search *search, enum grep_verdict verdict)
{
    search->archive.is_busy = verdict == GREP_PAUSED;
    if (search->is_last_piece && verdict != GREP_SEARCHED && verdict != GREP_PAUSED) {
        search->found.files--;
        skip(search, verdict, search->path);
    }
}

static void on_content(void *context, struct str bytes, bool is_last)
{
    struct search *search = context;
    search->is_last_piece = is_last;
    take_verdict(search, grep_feed(&search->grep, bytes, is_last));
}

static void resume(void *context)
{
    struct search *search = context;
    take_verdict(search, grep_resume(&search->grep));
}

static void on_start(void *context)
{
    struct search *search = context;
    struct arena *arena = search->call->arena;
    search->found = (struct findings){.rows.text = arena_buf(arena)};
    search->grep = (struct grep){search->grep.pattern, (size_t)arg_int(search->call, "context"), on_match, search,
                                 arena_buf(arena)};
}

static void add_skipped(struct buf *out, const char *reason, const struct skipped *skipped)
{
    json_open_at(out, reason, '{');
    json_put_int(out, "count", skipped->count);
    if (skipped->examples[0].len > 0) {
        json_open_at(out, "first", '[');
        for (int64_t i = 0; i < MIN(skipped->count, MAX_EXAMPLES); i++)
            json_add_str(out, skipped->examples[i]);
        json_close(out, ']');
    }
    json_close(out, '}');
}

static void add_not_searched(struct buf *out, const struct search *search)
{
    size_t start = out->len;
    json_open_at(out, "not_searched", '{');
    size_t empty = out->len;
    for (size_t i = 0; i < REASON_COUNT; i++)
        if (search->found.skipped[i].count > 0)
            add_skipped(out, reason_names[i], &search->found.skipped[i]);
    json_put_flag(out, "submodules", search->found.has_submodules);
    if (out->len == empty)
        out->len = start;
    else
        json_close(out, '}');
}

static unsigned pattern_flags(const struct call *call)
{
    return (arg_bool(call, "regex") ? PATTERN_REGEX : 0) | (arg_bool(call, "ignore_case") ? PATTERN_IGNORE_CASE : 0);
}

static const char *why_nothing_was_found(const struct search *search)
{
    if (search->paths && search->found.files == 0)
        return "paths chooses no file that can be searched.";
    return pattern_advice(arg_str(search->call, "query"), pattern_flags(search->call));
}

static struct next answer_matches(struct call *call)
{
    struct search *search = STATE_OF(call, struct search);
    struct str *left_out = &search->archive.facts.left_out;
    for (int i = 0; i < PATHS_PER_SLICE && left_out->len > 0; i++) {
        struct str path = str_cut(left_out, '\0');
        if (glob_chooses(search->paths, path))
            skip(search, LEFT_OUT, path);
    }
    if (left_out->len > 0)
        return call_yield(call, answer_matches);
    search->found.skipped[LEFT_OUT].count += search->archive.facts.unnamed;

    struct buf *out = reply_open(call);
    json_put_cstr(out, "commit", search->archive.commit);
    json_put_int(out, "files_searched", search->found.files);
    add_not_searched(out, search);
    json_put_cstr(out, "note", search->found.rows.total == 0 ? why_nothing_was_found(search) : NULL);
    if (search->found.skipped[GREP_TOO_COSTLY].count > 0)
        json_put_cstr(out, "advice",
                      "The pattern backtracks too much for some files. Avoid one repetition inside or beside another, "
                      "as in (a+)+ or .*.*, and bound those on long lines, as in .{0,200}.");
    if (search->archive.capped) {
        search->found.rows.total = -1;
        json_put_cstr(
            out, "incomplete",
            arena_printf(call->arena,
                         "The search stopped after 1 GiB of the archive, at %s. Later paths were not searched.",
                         quoted(call->arena, search->archive.last_path)));
    }
    return reply_page(call, &search->found.rows);
}

static struct next read_archive(struct call *call)
{
    call_read_archive(call, &STATE_OF(call, struct search)->archive);
    return then(answer_matches);
}

static struct next search_code(struct call *call)
{
    static const struct tar_handler handler = {on_entry, on_content};
    struct search *search = CALL_STATE(call, struct search);
    *search =
        (struct search){call, arg(call, param_paths.name), .scratch = arena_buf(call->arena),
                        .archive = {.handler = &handler, .on_start = on_start, .resume = resume, .context = search}};
    const char *error;
    search->grep.pattern = pattern_new(call->arena, arg_str(call, "query"), pattern_flags(call), &error);
    if (!search->grep.pattern)
        return call_fail(call, "\"query\" cannot be used: %s.", error);
    reply_page_window(call, &search->page);
    search->archive.commit = ref_commit(call, param_ref.name);
    if (!search->archive.commit)
        call_resolve_ref(call, NULL, &search->archive.commit);
    return then(read_archive);
}

static const struct param param_pattern = {"query", PARAM_TEXT, .max = 4096, .local = true};
static const struct param param_regex = {"regex", PARAM_BOOLEAN, .local = true};
static const struct param param_ignore_case = {"ignore_case", PARAM_BOOLEAN, .local = true};
static const struct param param_context = {"context", PARAM_INTEGER, .max = 50, .local = true};

static const struct tool tools[] = {
    {
        .name = "search_code",
        .summary = "Find lines in a repository's files, like git grep. query is literal unless regex (PCRE) is set.",
        .keywords = "grep text string usage symbol function regex source",
        .listed = true,
        .required = PARAMS(&param_pattern),
        .optional = PARAMS(&param_ref, &param_regex, &param_ignore_case, &param_paths, &param_context),
        .endpoint = ENDPOINT_ARCHIVE,
        .paged = true,
        .start = search_code,
    },
};

const struct tool_group tools_code_search = TOOL_GROUP("code", tools);
