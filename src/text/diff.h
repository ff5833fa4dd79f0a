/* Reads git's unified diffs, of any size, as they arrive in pieces.
 * Every byte of the input reaches the handler once: in a file's header, or in a line's `raw`. */
#pragma once

#include "base/arena.h"

/* A longer line arrives as its start, then as pieces of the kind DIFF_REST. */
#define DIFF_MAX_LINE (64 * KIB)

enum diff_status { DIFF_MODIFIED, DIFF_ADDED, DIFF_DELETED, DIFF_RENAMED, DIFF_COPIED };

extern const char *const diff_status_names[];

struct diff_file {
    struct str path;     /* unquoted, without "b/"; for a deleted file, the one that it had */
    struct str old_path; /* of a renamed or copied file; else empty */
    enum diff_status status;
    bool binary;
    uint64_t offset;              /* in the diff */
    struct str header;            /* all that precedes its first hunk */
    int64_t additions, deletions; /* so far */
};

enum diff_line_kind {
    DIFF_HUNK, /* "@@ ..."; the numbers are those of the hunk's first line */
    DIFF_CONTEXT,
    DIFF_ADDITION,
    DIFF_DELETION,
    DIFF_OTHER, /* "\ No newline at end of file", or text before the first file */
    DIFF_REST,  /* more of the line before, with its numbers */
};

struct diff_line {
    enum diff_line_kind kind;
    int64_t old_number, new_number; /* 0 on a side that lacks the line */
    struct str text;                /* of context, an addition or a deletion: without its mark and line feed */
    struct str raw;
    uint64_t offset;
};

/* All are optional. What they are given is valid until they return. */
struct diff_handler {
    void (*on_file)(void *context, const struct diff_file *file);
    /* `file` is NULL before the first. */
    void (*on_line)(void *context, const struct diff_file *file, const struct diff_line *line);
    void (*on_file_end)(void *context, const struct diff_file *file);
};

/* Lives as long as the arena. */
struct diff_parser *diff_parser_new(struct arena *arena, const struct diff_handler *handler, void *context);
void diff_parser_feed(struct diff_parser *parser, struct str bytes);
/* Only after the diff's last byte. */
void diff_parser_finish(struct diff_parser *parser);
