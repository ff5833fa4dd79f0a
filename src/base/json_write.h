/* Compact JSON output. Commas follow from the buffer's last byte, so there is no writer state to keep. */
#pragma once

#include "base/buf.h"

/* `bracket` is one of {[ and }]. */
void json_open(struct buf *out, char bracket);
void json_close(struct buf *out, char bracket);
/* Keys are the program's own names, and are not escaped. */
void json_key(struct buf *out, const char *key);
void json_open_at(struct buf *out, const char *key, char bracket);
/* A key that came from outside. */
void json_key_escaped(struct buf *out, struct str key);
/* Takes back the closing bracket of the last value, to add to it. */
void json_reopen(struct buf *out);

/* Bytes that are not UTF-8 become U+FFFD. */
void json_add_str(struct buf *out, struct str text);
void json_add_cstr(struct buf *out, const char *text);
/* A value, or members, that are JSON already. */
void json_add_raw(struct buf *out, struct str json);

/* Object members. An empty or NULL string and a false flag are left out. */
void json_put_str(struct buf *out, const char *key, struct str text);
void json_put_cstr(struct buf *out, const char *key, const char *text);
void json_put_flag(struct buf *out, const char *key, bool flag);
/* These are always written. */
void json_put_text(struct buf *out, const char *key, struct str text);
void json_put_int(struct buf *out, const char *key, int64_t value);
void json_put_size(struct buf *out, const char *key, size_t value);
void json_put_bool(struct buf *out, const char *key, bool value);
void json_put_raw(struct buf *out, const char *key, struct str json);
void json_put_words(struct buf *out, const char *key, const char *const *words);
