/* Recognises private keys, and tokens whose issuers gave them a distinctive form. */
#pragma once

#include "base/str.h"

/* No secret needs more bytes than this to be recognised. */
#define SECRET_FORMAT_REACH ((size_t)512)

struct secret_match {
    const char *kind; /* such as "a GitHub token"; NULL when nothing was found */
    struct str text;
};

/* The first one in the text. */
struct secret_match secret_format_find(struct str text);
