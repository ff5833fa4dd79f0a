/* cmocka, and what the tests of push parsers share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/buf.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Input in pieces: `first` bytes, then `rest` at a time. Each piece is an allocation of its own, so that the
 * sanitizer sees a parser that reads past one or keeps a pointer into it. */
struct pieces {
    struct str input;
    size_t first, rest;
    char *current;
};

static inline bool next_piece(struct pieces *pieces, struct str *piece)
{
    free(pieces->current);
    size_t len = MIN(pieces->current ? pieces->rest : pieces->first, pieces->input.len);
    pieces->current = len > 0 ? memcpy(must(malloc(len)), pieces->input.data, len) : NULL;
    pieces->input = str_skip(pieces->input, len);
    *piece = (struct str){pieces->current, len};
    return len > 0;
}

/* `parse` must describe `input` as `expected` when it is cut in two at any byte, and cut at every byte. */
static inline void assert_any_split(void (*parse)(struct pieces *, struct buf *), struct str input,
                                    const char *expected)
{
    for (size_t cut = 0; cut <= input.len; cut++) {
        struct pieces pieces = {input, MAX(cut, 1), cut == 0 ? 1 : input.len};
        struct buf description = {0};
        parse(&pieces, &description);
        free(pieces.current);
        assert_string_equal(buf_cstr(&description), expected);
        buf_free(&description);
    }
}
