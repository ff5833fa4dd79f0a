#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
/* Every allocation gets its own block, so that ASan sees an overrun. */
#define BLOCK_SIZE ((size_t)4)
#else
#define BLOCK_SIZE (8 * KIB)
#endif

struct arena_block {
    struct arena_block *next;
    alignas(max_align_t) char bytes[];
};

struct arena_cleanup {
    struct arena_cleanup *next;
    void (*run)(void *);
    void *object;
};

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = must(malloc(sizeof *block + size));
    block->next = arena->blocks;
    arena->blocks = block;
    arena->block_bytes += size;
    return block->bytes;
}

static char *take(struct arena *arena, size_t size)
{
    if (size >= BLOCK_SIZE / 4)
        return add_block(arena, size);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size >= arena->free_len) {
        arena->free_start = add_block(arena, BLOCK_SIZE);
        arena->free_len = BLOCK_SIZE;
    }
    char *taken = arena->free_start;
    arena->free_start += size;
    arena->free_len -= size;
    return taken;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

struct str arena_str(struct arena *arena, struct str text)
{
    char *copy = take(arena, text.len + 1);
    if (text.len > 0)
        memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    return (struct str){copy, text.len};
}

const char *arena_cstr(struct arena *arena, struct str text)
{
    return arena_str(arena, text).data;
}

const char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    struct buf text = {0};
    buf_vprintf(&text, format, arguments);
    const char *copy = arena_cstr(arena, buf_str(&text));
    buf_free(&text);
    return copy;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *const *arena_words(struct arena *arena, struct str list)
{
    const char **words = ARENA_ARRAY(arena, const char *, list.len / 2 + 2);
    for (size_t count = 0; list.len > 0;) {
        struct str word = str_trim(str_cut(&list, ','));
        if (word.len > 0)
            words[count++] = arena_cstr(arena, word);
    }
    return words;
}

void arena_on_free(struct arena *arena, void (*cleanup)(void *), void *object)
{
    arena->cleanups = ARENA_MAKE(arena, struct arena_cleanup, arena->cleanups, cleanup, object);
}

static void free_buf(void *buf)
{
    buf_free(buf);
}

struct buf *arena_buf(struct arena *arena)
{
    struct buf *buf = ARENA_NEW(arena, struct buf);
    arena_on_free(arena, free_buf, buf);
    return buf;
}

size_t arena_size(const struct arena *arena)
{
    size_t size = arena->block_bytes;
    for (const struct arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        if (cleanup->run == free_buf)
            size += ((const struct buf *)cleanup->object)->len;
    return size;
}

void arena_free(struct arena *arena)
{
    /* The arena may live in one of its own blocks. */
    struct arena owned = *arena;
    *arena = (struct arena){0};
    for (struct arena_cleanup *cleanup = owned.cleanups; cleanup; cleanup = cleanup->next)
        cleanup->run(cleanup->object);
    while (owned.blocks) {
        struct arena_block *next = owned.blocks->next;
        free(owned.blocks);
        owned.blocks = next;
    }
}
