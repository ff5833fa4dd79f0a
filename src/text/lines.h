/* What the readers of files have in common. */
#pragma once

#include "base/str.h"

/* As for git, a file is binary when it has a NUL among this many first bytes. */
#define BINARY_PROBE_BYTES ((size_t)8000)

/* `bytes` lie at `position` in their file. */
bool shows_binary(struct str bytes, uint64_t position);
/* Whether a whole file only stands for one in Git LFS. */
bool is_lfs_pointer(struct str content);
/* The size of the file that it stands for. */
int64_t lfs_pointer_size(struct str pointer);

/* FNV-1a, for tables and fingerprints. It is no defence against collisions that are made on purpose. */
uint64_t hash_text(struct str text);

int64_t count_line_breaks(struct str text);
/* Returns the first line with its line break, or everything, and leaves in `rest` what follows. */
struct str take_line(struct str *rest);
/* Removes the last line from `text`, and returns it with its line break, if it has one. */
struct str take_last_line(struct str *text);
