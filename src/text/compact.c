#include "text/compact.h"

#include "base/utf8.h"
#include "text/lines.h"

enum { MAX_SUMMARY = 120, SUMMARY_WITHIN = 600 };

struct compactor {
    struct buf *out;
    size_t start;
    struct str rest;
    /* Once a closer was sought in vain it is not sought again, which keeps the time linear. */
    bool comments_unclosed, details_unclosed;
};

static bool at_tag(struct str text, const char *opening)
{
    size_t len = strlen(opening);
    return str_starts_nocase(text, opening) && text.len > len && (text.data[len] == '>' || text.data[len] == ' ');
}

/* How often the first byte is repeated. */
static size_t run_length(struct str text)
{
    return text.len > 0 ? str_while(text, (char[]){text.data[0], 0}).len : 0;
}

static bool skip_comment(struct compactor *compactor)
{
    struct str inside = compactor->rest;
    if (compactor->comments_unclosed || !str_take_prefix(&inside, "<!--"))
        return false;
    const char *end = memmem(inside.data, inside.len, "-->", 3);
    compactor->comments_unclosed = !end;
    if (end)
        compactor->rest = str_skip(inside, (size_t)(end - inside.data) + 3);
    return end != NULL;
}

static void add_summary(struct buf *out, struct str block)
{
    block = str_head(block, SUMMARY_WITHIN);
    while (block.len > 0 && !at_tag(block, "<summary"))
        block = str_skip(block, 1);
    struct buf words = {0};
    while (block.len > 0 && !at_tag(block, "</summary")) {
        str_cut(&block, '>');
        struct str after = block, piece = str_cut(&after, '<');
        buf_add(&words, piece);
        block = str_skip(block, piece.len);
    }
    struct str summary = utf8_head(str_trim(buf_str(&words)), MAX_SUMMARY);
    buf_printf(out, "[collapsed%s%.*s]", summary.len > 0 ? ": " : "", STR_ARG(summary));
    buf_free(&words);
}

static bool skip_details(struct compactor *compactor)
{
    if (compactor->details_unclosed || !at_tag(compactor->rest, "<details"))
        return false;
    size_t depth = 0;
    for (struct str at = compactor->rest; at.len > 0; at = str_skip(at, 1)) {
        if (at.data[0] != '<')
            continue;
        depth += at_tag(at, "<details");
        if (at_tag(at, "</details") && --depth == 0) {
            add_summary(compactor->out, str_head(compactor->rest, compactor->rest.len - at.len));
            str_cut(&at, '>');
            compactor->rest = at;
            return true;
        }
    }
    compactor->details_unclosed = true;
    return false;
}

static bool copy_fenced(struct compactor *compactor)
{
    struct str rest = compactor->rest, fence = str_trim(take_line(&rest));
    size_t len = run_length(fence);
    if (len < 3 || (fence.data[0] != '`' && fence.data[0] != '~') || memchr(fence.data + len, '`', fence.len - len))
        return false;
    while (rest.len > 0) {
        struct str line = str_trim(take_line(&rest));
        if (line.len >= len && line.data[0] == fence.data[0] && run_length(line) == line.len)
            break;
    }
    buf_add(compactor->out, str_head(compactor->rest, compactor->rest.len - rest.len));
    compactor->rest = rest;
    return true;
}

static void trim_end(struct compactor *compactor, const char *bytes)
{
    struct buf *out = compactor->out;
    while (out->len > compactor->start && out->data[out->len - 1] && strchr(bytes, out->data[out->len - 1]))
        out->len--;
}

static void copy_line(struct compactor *compactor)
{
    struct buf *out = compactor->out;
    size_t span = 0; /* the backticks that opened the code that this is in */
    while (compactor->rest.len > 0 && compactor->rest.data[0] != '\n') {
        char byte = compactor->rest.data[0];
        if (byte == '<' && span == 0 && (skip_comment(compactor) || skip_details(compactor)))
            continue;
        size_t len = byte == '`' ? run_length(compactor->rest) : 1;
        if (byte == '`')
            span = span == 0 ? len : span == len ? 0 : span;
        buf_add(out, str_head(compactor->rest, len));
        compactor->rest = str_skip(compactor->rest, len);
    }
    compactor->rest = str_skip(compactor->rest, 1);
    trim_end(compactor, " \t\r");
    if (out->len > compactor->start && !str_ends(buf_str(out), "\n\n"))
        buf_add_char(out, '\n');
}

void compact_markdown(struct buf *out, struct str text)
{
    struct compactor compactor = {out, out->len, text};
    while (compactor.rest.len > 0)
        if (!copy_fenced(&compactor))
            copy_line(&compactor);
    trim_end(&compactor, "\r\n");
}
