/* Bounds the memory that the calls in flight hold together. A large call for which there is no room is dropped before
 * it has written anything, waits for its turn, and starts again. Small calls never wait. */
#pragma once

#include "engine/call.h"

/* For all large calls together, where no daemon sets a limit. */
#define USUAL_CALL_MEMORY (128 * MIB)

/* One attempt's share. */
struct memory_share {
    struct call *root;
    size_t reserved; /* what an earlier attempt turned out to need */
    size_t received, expected, charged;
    bool has_written;
    bool must_finish; /* it has done something that starting again would repeat or lose */
    bool is_due;      /* it was dropped, and is to start again */
    struct fair_entry entry;
    struct op wait;
    struct timer patience;
};

/* An operation, before an attempt's first step: waits until there is room for what is reserved. */
void call_await_memory(struct call *call);
/* These are for each piece of a reply that the call takes in, and for a text that it is about to keep whole or
 * send. They return false after dropping the attempt. */
bool memory_admit(struct call *call, size_t received);
bool memory_expect(struct call *call, size_t length);
/* From now on the attempt is never dropped. It is charged anew, for no more than it holds at this moment. */
void memory_let_finish(struct call *call);
/* Before a write is sent. False if the attempt has been dropped. */
bool memory_note_write(struct call *call);
void memory_release(struct call *call);
