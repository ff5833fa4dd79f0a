/* The parts of a repository, and the states in which one of them cannot be used. */
#pragma once

#include "forge/errors.h"

enum feature {
    FEATURE_NONE,
    FEATURE_CODE,
    FEATURE_ISSUES,
    FEATURE_PULLS,
    FEATURE_WIKI,
    FEATURE_RELEASES,
    FEATURE_ACTIONS,
};

/* The one that an endpoint belongs to. */
enum feature feature_of(enum endpoint_id id);

struct feature_denial {
    enum cause cause; /* CAUSE_OTHER when nothing stands in the way */
    const char *sentence;
};

/* Why the feature cannot be used, going by a row of ENDPOINT_REPOSITORY with all its fields, which may be NULL. */
struct feature_denial feature_denial(struct arena *arena, const struct json *repository, enum feature feature,
                                     bool is_write);
/* The same for a write to labels or milestones, which needs either issues or pull requests. Nothing stands in the way
 * of any other endpoint. */
struct feature_denial shared_feature_denial(struct arena *arena, const struct json *repository, enum endpoint_id id);
