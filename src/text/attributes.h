/* What .gitattributes files say about how a file is stored. */
#pragma once

#include "base/buf.h"

enum attribute_state { ATTRIBUTE_UNSPECIFIED, ATTRIBUTE_SET, ATTRIBUTE_UNSET, ATTRIBUTE_AUTO };

/* Zeroed is a file of which nothing is said. */
struct attributes {
    enum attribute_state text, crlf; /* "crlf" is the old name of "text" */
    bool has_eol, in_lfs;
};

/* Applies the rules of one .gitattributes file, with `path` relative to its directory. Start with the root's, which
 * alone can define macros, and go down. */
void attributes_apply(struct attributes *attributes, struct str rules, struct str root_rules, struct str path);
/* Turns CRLF into LF where `git add` would, and returns whether it did. `had_crlf` is of the version in the index. */
bool attributes_normalize(const struct attributes *attributes, struct buf *content, bool had_crlf);
