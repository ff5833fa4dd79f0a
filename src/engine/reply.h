/* Writes replies in the common shapes, within the budget. */
#pragma once

#include "engine/listing.h"

/* The max_bytes argument, or the default, but no more than `ceiling`. */
size_t call_budget(const struct call *call, size_t ceiling);

/* Opens the reply's JSON object, and returns the buffer for its members. */
struct buf *reply_open(struct call *call);
struct next reply_close(struct call *call);
/* Adds a member to a reply that has been closed. */
void reply_add_remark(struct call *call, const char *key, const char *remark);
/* Writes the member "cut", which says what part of a field is shown. */
void reply_add_cut(struct buf *out, const char *field, size_t from, size_t to, size_t whole);
/* The second block, for raw text. */
struct buf *reply_body(struct call *call);
/* The call's arguments, for a call that goes on at `cursor`. */
struct json *next_arguments(struct call *call, const struct cursor *cursor);
/* Writes the member "next": those arguments, with `changes` (NULL or an object) set, or removed where null. */
void reply_next(struct call *call, const struct json *changes, const struct cursor *cursor);

/* The stretch that the call's page and limit ask for. Only skip, take, max_bytes and is_page are set. */
void reply_page_window(const struct call *call, struct listing *listing);
/* Writes the members of a list to an open reply, and closes it. The rows start at the window's first. */
struct next reply_page(struct call *call, const struct rows *rows);
/* The same, from all the rows of a list that was put together here, as lines of JSON. */
struct next reply_page_of(struct call *call, struct str all_rows);

/* For the engine: cuts a read's JSON reply that is over the budget, at its largest member, and says how to go on. */
void reply_fit(struct call *call);
