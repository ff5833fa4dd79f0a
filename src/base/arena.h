/* Memory with one owner, freed all at once. Zeroed is empty. */
#pragma once

#include "base/buf.h"

struct arena {
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    char *free_start;
    size_t free_len, block_bytes;
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
/* A new one with these members: ARENA_MAKE(arena, struct point, .x = 1). */
#define ARENA_MAKE(arena, type, ...) ((type *)memcpy(ARENA_NEW(arena, type), &(type){__VA_ARGS__}, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* Copies end in a NUL. */
struct str arena_str(struct arena *arena, struct str text);
const char *arena_cstr(struct arena *arena, struct str text);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
const char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* Splits at commas and trims, into a NULL-terminated list without empty words. */
const char *const *arena_words(struct arena *arena, struct str list);

/* Runs `cleanup` when the arena is freed, latest first. */
void arena_on_free(struct arena *arena, void (*cleanup)(void *), void *object);
/* An empty buffer that is freed with the arena. */
struct buf *arena_buf(struct arena *arena);

/* The bytes that its blocks and buffers hold. */
size_t arena_size(const struct arena *arena);
/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);
