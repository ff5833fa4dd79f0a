/* Tells whether two lines of a log say the same, apart from what differs from run to run. */
#pragma once

#include "base/str.h"

/* A hash of the line's words. It leaves out numbers with their units, hashes, and the words of `ignored`. */
uint64_t log_signature(struct str line, struct str ignored);

/* Counts lines by their signatures in constant memory: a new one may push out an old one. Zeroed is empty. */
struct log_copies {
    struct {
        uint64_t signature;
        int64_t count;
    } slots[512];
};

/* Returns how many lines with this signature came before. */
int64_t log_copies_add(struct log_copies *copies, uint64_t signature);
