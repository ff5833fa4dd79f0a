#include "fuzz.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/utf8.h"

static uint64_t dice;
static struct str file_content;

void fuzz_fail(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

struct json *require_json(struct arena *arena, struct str text)
{
    struct json *value = json_parse(arena, text, NULL);
    if (!value || !utf8_valid(text))
        fuzz_fail(arena_printf(arena, "this is JSON in UTF-8: %.*s", STR_ARG(text)), __FILE__, __LINE__);
    return value;
}

static void stir(uint64_t value)
{
    dice = (dice ^ value) * UINT64_C(6364136223846793005) + 1;
}

size_t fuzz_pick(size_t count)
{
    stir(0);
    return (size_t)(dice >> 33) % count;
}

static struct str take(struct arena *arena, struct str *rest, size_t len)
{
    char *copy = must(malloc(MAX(len, 1)));
    arena_on_free(arena, free, copy);
    if (len > 0)
        memcpy(copy, rest->data, len);
    *rest = str_skip(*rest, len);
    return (struct str){copy, len};
}

static size_t length_before(struct str text, const char *mark)
{
    const char *found = text.len > 0 ? memmem(text.data, text.len, mark, strlen(mark)) : NULL;
    return found ? (size_t)(found - text.data) : text.len;
}

struct str fuzz_section(struct arena *arena, struct str *rest)
{
    static const char separator[] = "\n====\n";
    struct str section = take(arena, rest, length_before(*rest, separator));
    str_take_prefix(rest, separator);
    return section;
}

struct str fuzz_piece(struct arena *arena, struct str *rest, bool split)
{
    size_t len = split ? 1 + fuzz_pick(fuzz_pick(4) > 0 ? 8 : rest->len / 4 + 1) : rest->len;
    return take(arena, rest, MIN(len, rest->len));
}

struct str fuzz_stretch(struct arena *arena, struct str text, size_t len)
{
    struct str start = str_head(text, length_before(text, "<long>")), rest = str_skip(text, start.len);
    if (!str_take_prefix(&rest, "<long>") || fuzz_pick(16) > 0)
        return text;
    struct buf *out = arena_buf(arena);
    len -= fuzz_pick(16);
    buf_add(out, start);
    memset(buf_reserve(out, len), 'x', len);
    out->len += len;
    buf_add(out, rest);
    return buf_str(out);
}

void fuzz_set_file(struct str content)
{
    file_content = content;
}

/* The linker puts these in place of the program's ways out: see mk/fuzz.mk. */
int read_fuzzed_file(struct buf *buf, const char *path, size_t limit) __asm__("__wrap_buf_read_file");
_Noreturn void refuse_connection(void) __asm__("__wrap_dial_start");
_Noreturn void refuse_program(void) __asm__("__wrap_process_start");

int read_fuzzed_file(struct buf *buf, const char *path, size_t limit)
{
    if (strcmp(path, FUZZ_PATH) != 0)
        return ENOENT;
    if (file_content.len > limit)
        return EFBIG;
    buf_add(buf, file_content);
    return 0;
}

void refuse_connection(void)
{
    fuzz_fail("no target opens a connection", __FILE__, __LINE__);
}

void refuse_program(void)
{
    fuzz_fail("no target runs a program", __FILE__, __LINE__);
}

int run_input(const char *data, size_t len) __asm__("LLVMFuzzerTestOneInput");

int run_input(const char *data, size_t len)
{
    /* The input may name a variable that holds a token. */
    clearenv();
    log_threshold = LOG_ERROR;
    dice = 0;
    for (size_t i = 0; i < len; i++)
        stir((unsigned char)data[i]);
    struct arena arena = {0};
    fuzz_one(&arena, (struct str){data, len});
    arena_free(&arena);
    return 0;
}
