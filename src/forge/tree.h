/* The kinds of entry in a git tree. */
#pragma once

#include "base/str.h"

enum entry_kind { ENTRY_ABSENT, ENTRY_FILE, ENTRY_EXECUTABLE, ENTRY_DIRECTORY, ENTRY_SYMLINK, ENTRY_SUBMODULE };

enum entry_kind entry_kind_of(struct str mode);
/* The reverse; NULL for an absent entry. */
const char *entry_kind_mode(enum entry_kind kind);
/* "file", "dir", "symlink" or "submodule". */
const char *entry_kind_name(enum entry_kind kind);
