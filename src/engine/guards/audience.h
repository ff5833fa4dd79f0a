/* Finds out who can read a repository, and whether text that is copied to another gains readers. */
#pragma once

#include "engine/fetch.h"
#include "engine/guards/history.h"
#include "engine/listing.h"

struct audience {
    const char *connection, *repository;
    enum visibility visibility;
    /* What the forge answered. */
    struct response to_caller, to_visitor, self;
    struct rows people;
};

/* The first step of a child whose state is a struct audience: sets its visibility, unless that cannot be looked up. */
struct next audience_read_visibility(struct call *call);

/* Two operations for a private repository: they read its people, as the place where text is read or where it is
 * written. */
void call_read_source_people(struct call *call, struct audience *source);
void call_read_target_people(struct call *call, struct audience *target);

/* Whether text of `source` may gain readers in `target`. What has not been looked up counts for "yes". */
bool audience_is_wider(const struct call *call, const struct audience *target, const struct audience *source);
