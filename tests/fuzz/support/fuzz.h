/* What the fuzz targets share. Each file in tests/fuzz defines fuzz_one, and is a program of its own. */
#pragma once

#include "base/json.h"

/* The arena is freed afterwards. */
void fuzz_one(struct arena *arena, struct str input);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);
/* Valid JSON, in valid UTF-8. */
struct json *require_json(struct arena *arena, struct str text);

/* A number below `count`. The sequence depends on the input alone, so seeds stay plain text and findings repeat. */
size_t fuzz_pick(size_t count);

/* These take from the front of `rest`, and return a copy with nothing after it, so that reading too far is caught. */
/* Up to the next line that is "====". */
struct str fuzz_section(struct arena *arena, struct str *rest);
/* Everything, or with `split` a random part, as one read from a socket might give. */
struct str fuzz_piece(struct arena *arena, struct str *rest, bool split);

/* Now and then replaces the first "<long>" with about `len` letters, to reach limits that no small input does. */
struct str fuzz_stretch(struct arena *arena, struct str text, size_t len);

/* Targets read no file: this path has that content, and no other exists. */
#define FUZZ_PATH "/fuzz/file"
void fuzz_set_file(struct str content);
