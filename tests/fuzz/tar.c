/* An archive reads the same however it is split. Each pair of sections is an entry: a kind and a name, then content. */
#include "text/tar.h"

#include <stdio.h>

#include "support/fuzz.h"

enum { BLOCK = 512, SIZE_AT = 124, CHECKSUM_AT = 148, CHECKSUM_LEN = 8, KIND_AT = 156, MAGIC_AT = 257 };

static char *add_zeros(struct buf *archive, size_t len)
{
    char *start = memset(buf_reserve(archive, len), 0, len);
    archive->len += len;
    return start;
}

/* Mutation alone would seldom get past a checksum. A long name runs on over the other fields. */
static void add_entry(struct buf *archive, struct str head, struct str content)
{
    char *block = add_zeros(archive, BLOCK);
    struct str name = str_head(str_skip(head, 1), BLOCK);
    (void)snprintf(block + SIZE_AT, BLOCK - SIZE_AT, "%011zo", content.len);
    memcpy(block, name.data, name.len);
    memcpy(block + MAGIC_AT, "ustar", sizeof "ustar");
    memcpy(block + KIND_AT, head.data, MIN(head.len, 1));
    memset(block + CHECKSUM_AT, ' ', CHECKSUM_LEN);
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += (unsigned char)block[i];
    (void)snprintf(block + CHECKSUM_AT, CHECKSUM_LEN, "%06o", sum);
    buf_add(archive, content);
    add_zeros(archive, -content.len % BLOCK);
}

static bool on_entry(void *out, struct str path, enum tar_kind kind)
{
    buf_printf(out, "\n%d ", kind);
    buf_add(out, path);
    return path.len % 4 > 0;
}

static void on_content(void *out, struct str bytes, bool is_last)
{
    buf_add(out, bytes);
    buf_add_cstr(out, is_last ? "<end>" : "");
}

static struct str read_archive(struct arena *arena, struct str archive, bool split)
{
    static const struct tar_handler handler = {on_entry, on_content};
    struct buf *out = arena_buf(arena);
    struct tar_reader *reader = tar_reader_new(arena, &handler, out);
    bool sound = true;
    while (sound && archive.len > 0)
        sound = tar_reader_feed(reader, fuzz_piece(arena, &archive, split));
    buf_printf(out, "\n%d %d", sound, tar_reader_ended(reader));
    return buf_str(out);
}

void fuzz_one(struct arena *arena, struct str input)
{
    struct buf *built = arena_buf(arena);
    for (struct str rest = input; rest.len > 0;) {
        struct str head = fuzz_section(arena, &rest);
        add_entry(built, head, fuzz_stretch(arena, fuzz_section(arena, &rest), TAR_MAX_EXTENSION));
    }
    add_zeros(built, (size_t)2 * BLOCK);
    const struct str archives[] = {input,
                                   fuzz_pick(4) ? buf_str(built) : str_head(buf_str(built), fuzz_pick(built->len))};
    for (size_t i = 0; i < COUNT_OF(archives); i++)
        REQUIRE(str_equal(read_archive(arena, archives[i], false), read_archive(arena, archives[i], true)));
}
