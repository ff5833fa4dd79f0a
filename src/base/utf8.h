#pragma once

#include "base/str.h"

/* The length of the well-formed character that starts `text`, or 0. */
size_t utf8_char_len(struct str text);
bool utf8_valid(struct str text);
/* At most `limit` bytes of `text`, not ending inside a character. */
struct str utf8_head(struct str text, size_t limit);
/* The same, but ending after a line break where there is one. */
struct str utf8_head_lines(struct str text, size_t limit);
