/* Each reader of CI logs keeps to its budget, and gives the same however the log is split. */
#include <inttypes.h>

#include "support/fuzz.h"
#include "text/log_causes.h"
#include "text/log_grep.h"
#include "text/log_window.h"

struct choice {
    struct str log;
    size_t budget;
    int64_t from_line;
};

/* Compiling these costs more than the rest of a run. */
static struct arena lasting;
static struct log_signs *signs;
static struct pattern *pattern;

static void feed(struct arena *arena, struct log_reader reader, struct str log, bool split)
{
    bool reading = true;
    while (reading && log.len > 0)
        reading = log_reader_feed(&reader, fuzz_piece(arena, &log, split));
    if (reading)
        log_reader_finish(&reader);
    log_reader_free(&reader);
}

static void read_range(struct arena *arena, const struct choice *choice, bool split, struct buf *out)
{
    struct log_range range = {choice->from_line, 0, choice->budget, out};
    feed(arena, (struct log_reader){log_range_add, &range}, choice->log, split);
    REQUIRE(out->len <= choice->budget && !str_contains(buf_str(out), "\x1b"));
    buf_printf(out, "%" PRId64 " %" PRId64 " %zu", range.last_line, range.next_line, range.next_byte);
}

static void read_tail(struct arena *arena, const struct choice *choice, bool split, struct buf *out)
{
    struct log_tail tail = {choice->budget};
    for (struct str rest = choice->log; rest.len > 0;)
        log_tail_feed(&tail, fuzz_piece(arena, &rest, split));
    struct log_stretch stretch = log_tail_finish(&tail, out);
    log_tail_free(&tail);
    REQUIRE(out->len <= choice->budget && (stretch.start == 0 || (size_t)stretch.start < choice->log.len));
}

static void read_matches(struct arena *arena, const struct choice *choice, bool split, struct buf *out)
{
    struct log_grep grep = {pattern, choice->from_line, 2, choice->budget, out};
    feed(arena, (struct log_reader){log_grep_add, &grep}, choice->log, split);
    REQUIRE(out->len <= choice->budget || grep.matches == 1);
    buf_printf(out, "%" PRId64 " %" PRId64, grep.matches, grep.next_line);
}

static void read_causes(struct arena *arena, const struct choice *choice, bool split, struct buf *out)
{
    struct log_causes *causes = log_causes_new(arena, signs, STR("test (linux)"));
    feed(arena, (struct log_reader){log_causes_add, causes}, choice->log, split);
    log_causes_finish(causes);
    log_causes_write(causes, choice->budget, out);
    REQUIRE(out->len <= choice->budget);
}

void fuzz_one(struct arena *arena, struct str input)
{
    static void (*const readers[])(struct arena *, const struct choice *, bool,
                                   struct buf *) = {read_range, read_tail, read_matches, read_causes};
    const char *error;
    if (!signs) {
        signs = log_signs_new(&lasting);
        pattern = log_grep_pattern(&lasting, STR("err|^ok"), &error);
    }
    struct choice choice = {fuzz_stretch(arena, input, LOG_MAX_LINE + 8)};
    choice.budget = LOG_LEAST_BUDGET + fuzz_pick(KIB);
    choice.from_line = 1 + (int64_t)fuzz_pick(3);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        struct buf *whole = arena_buf(arena), *split = arena_buf(arena);
        readers[i](arena, &choice, false, whole);
        readers[i](arena, &choice, true, split);
        REQUIRE(str_equal(buf_str(whole), buf_str(split)));
    }
}
