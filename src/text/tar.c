#include "text/tar.h"

#include <assert.h>

enum { BLOCK = 512 };

struct tar_header {
    char name[100], mode[8], uid[8], gid[8], size[12], time[12], checksum[8], type, link[100], magic[8], user[32],
        group[32], device[16], prefix[155], padding[12];
};
static_assert(sizeof(struct tar_header) == BLOCK, "a header is one block");

struct tar_reader {
    const struct tar_handler *handler;
    void *context;
    enum { IN_HEADER, IN_EXTENSION, IN_CONTENT, SKIPPING, ENDED } place;
    uint64_t left; /* of this place */
    size_t padding;
    struct buf *held; /* a header or an extension */
    struct buf *path;
    bool has_long_path;
};

static void enter(struct tar_reader *reader, unsigned place, uint64_t len)
{
    reader->place = len > 0 ? place : IN_HEADER;
    reader->left = len > 0 ? len : BLOCK;
    reader->held->len = 0;
}

struct tar_reader *tar_reader_new(struct arena *arena, const struct tar_handler *handler, void *context)
{
    return ARENA_MAKE(arena, struct tar_reader, handler, context, IN_HEADER, BLOCK, .held = arena_buf(arena),
                      .path = arena_buf(arena));
}

#define FIELD(array) ((struct str){array, strnlen(array, sizeof(array))})

static uint64_t octal(struct str field)
{
    uint64_t value = 0;
    field = str_trim(field);
    for (size_t i = 0; i < field.len; i++)
        value = value * 8 + (field.data[i] & 7);
    return value;
}

static uint64_t sum_of(const void *bytes, size_t len)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < len; i++)
        sum += ((const unsigned char *)bytes)[i];
    return sum;
}

static bool announce(struct tar_reader *reader, const struct tar_header *header)
{
    if (!reader->has_long_path) {
        reader->path->len = 0;
        buf_add(reader->path, FIELD(header->prefix));
        buf_join(reader->path, "/", FIELD(header->name));
    }
    reader->has_long_path = false;
    struct str path = buf_str(reader->path);
    str_take_suffix(&path, "/");
    enum tar_kind kind = header->type == '0' ? TAR_FILE : header->type == '5' ? TAR_DIRECTORY : TAR_OTHER;
    return reader->handler->on_entry(reader->context, path, kind);
}

static bool read_header(struct tar_reader *reader)
{
    const struct tar_header *header = (const void *)reader->held->data;
    uint64_t sum = sum_of(header, BLOCK), size = octal(FIELD(header->size));
    if (sum == 0) {
        reader->place = ENDED;
        return true;
    }
    /* The checksum counts its own field as spaces. */
    sum += ' ' * sizeof header->checksum - sum_of(header->checksum, sizeof header->checksum);
    if (sum != octal(FIELD(header->checksum)) || (header->type == 'x' && size > TAR_MAX_EXTENSION))
        return false;
    reader->padding = (size_t)(-size % BLOCK);
    if (header->type == 'x')
        enter(reader, IN_EXTENSION, size);
    else if (header->type != 'g' && announce(reader, header))
        enter(reader, IN_CONTENT, size);
    else
        enter(reader, SKIPPING, size + reader->padding);
    return true;
}

/* Records read "LENGTH key=value\n", where the length counts all of that. */
static bool read_extension(struct tar_reader *reader)
{
    for (struct str records = buf_str(reader->held); records.len > 0;) {
        struct str rest = records, digits = str_cut(&rest, ' ');
        int64_t len;
        if (!str_to_int(digits, &len) || len < (int64_t)digits.len + 2 || len > (int64_t)records.len)
            return false;
        struct str record = str_head(rest, (size_t)len - digits.len - 2);
        if (str_take_prefix(&record, "path=")) {
            reader->path->len = 0;
            buf_add(reader->path, record);
            reader->has_long_path = true;
        }
        records = str_skip(records, (size_t)len);
    }
    enter(reader, SKIPPING, reader->padding);
    return true;
}

static bool leave_place(struct tar_reader *reader)
{
    if (reader->place == IN_HEADER)
        return read_header(reader);
    if (reader->place == IN_EXTENSION)
        return read_extension(reader);
    enter(reader, SKIPPING, reader->place == IN_CONTENT ? reader->padding : 0);
    return true;
}

bool tar_reader_feed(struct tar_reader *reader, struct str bytes)
{
    while (bytes.len > 0 && reader->place != ENDED) {
        struct str piece = str_head(bytes, (size_t)MIN(reader->left, bytes.len));
        bytes = str_skip(bytes, piece.len);
        reader->left -= piece.len;
        if (reader->place == IN_CONTENT)
            reader->handler->on_content(reader->context, piece, reader->left == 0);
        else if (reader->place != SKIPPING)
            buf_add(reader->held, piece);
        if (reader->left == 0 && !leave_place(reader))
            return false;
    }
    return true;
}

uint64_t tar_reader_piece_size(const struct tar_reader *reader)
{
    return reader->place == ENDED ? UINT64_MAX : reader->left;
}

bool tar_reader_ended(const struct tar_reader *reader)
{
    return reader->place == ENDED;
}
