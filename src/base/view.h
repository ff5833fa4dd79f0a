/* A view names the fields to keep of a JSON document, and is applied while the document is parsed.
 * Its output is compact JSON, one object a line, in the document's order and without empty values
 * (null, false, 0, "", [], {}). */
#pragma once

#include "base/json_events.h"

enum field_flag {
    FIELD_BRIEF = 1,     /* shown in list rows too */
    FIELD_ID = 2,        /* identifies the object: always shown, and all that a write answers with */
    FIELD_ZERO = 4,      /* false and 0 mean something, and are kept */
    FIELD_TIME = 8,      /* the forge's stand-ins for "never" (years 1 and 1970) are left out */
    FIELD_INTERNAL = 16, /* for the program's own use: never shown */
};

struct field {
    /* Keys joined by dots. "user.login" gives "user":"bob", and across an array, "labels.name" gives
     * "labels":["bug"]. Only one field of a view may cross any one array, and no path may be another's prefix. */
    const char *path;
    unsigned flags;
    const char *as;          /* the name in the output; the path's first key unless set */
    const struct view *view; /* applied to the object, or each object, at the path; else it is copied whole */
    /* Rewrites a string. The result may point into `text` or `scratch`, which is empty. */
    struct str (*convert)(struct str text, struct buf *scratch);
};

struct view {
    const struct field *fields; /* at most 64 */
    size_t count;
};

/* VIEW({"id", FIELD_ID}, {"user.login", FIELD_BRIEF}, {"head.sha", .as = "head_sha"}) */
#define VIEW(...)                                                                                                      \
    {                                                                                                                  \
        (const struct field[]){__VA_ARGS__}, COUNT_OF(((const struct field[]){__VA_ARGS__}))                           \
    }

/* A choice among a view's fields, one bit each. */
typedef uint64_t field_set;
#define FIELDS_ALL UINT64_MAX

struct str field_name(const struct field *field);
/* The fields with any of these flags. */
field_set view_fields_with(const struct view *view, unsigned flags);
/* 0 when the view has no field of that output name. */
field_set view_field_named(const struct view *view, struct str name);

/* A converter: the text up to its first line break. */
struct str convert_first_line(struct str text, struct buf *scratch);

struct view_options {
    const struct view *view;
    field_set fields;
    /* With on_row, the document is a list: null, an array, or an object that has the array under `rows_key`.
     * Each row goes to on_row, and `out` is only scratch. Without, the document is one object, added to `out`. */
    void (*on_row)(void *context, struct str row);
    void *context;
    const char *rows_key;
    struct buf *out;
};

struct view_frame {
    uint8_t kind;
    char closer;  /* the bracket owed to the output, or 0 */
    bool keyless; /* values go into an array that is already open */
    const struct view *view;
    field_set fields; /* those whose path matches so far */
    size_t path_at;   /* how much of their paths that is */
    size_t undo_to, content_at;
};

struct view_reader {
    struct view_options options;
    struct json_events events;
    int64_t total; /* a list object's total_count, or -1 */
    const char *mismatch;
    bool found_rows;
    bool found_key; /* any at all, whether the view names it or not */
    size_t depth, skipping;
    field_set matched; /* by the key just read */
    size_t matched_to;
    enum { VIEW_KEY_OTHER, VIEW_KEY_ROWS, VIEW_KEY_TOTAL } envelope_key;
    struct buf scratch;
    struct view_frame frames[JSON_MAX_DEPTH];
};

void view_reader_init(struct view_reader *reader, const struct view_options *options);
bool view_reader_feed(struct view_reader *reader, struct str chunk);
bool view_reader_finish(struct view_reader *reader);
/* Why feed or finish returned false. */
const char *view_reader_error(const struct view_reader *reader);
void view_reader_free(struct view_reader *reader);
