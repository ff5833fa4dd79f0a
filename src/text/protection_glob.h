/* The patterns of a branch's protection rule, as Gitea and Forgejo read them (the Go package gobwas/glob). */
#pragma once

#include "base/arena.h"

/* For protected files: patterns between semicolons, in any letter case, in which `*` and `?` stop at "/" and ".".
 * The forge skips a pattern that it cannot read, and so does this. */
struct protection_glob *protection_glob_of_files(struct arena *arena, struct str patterns);
/* For a required check: one pattern, in which `*` and `?` match any character. NULL for a plain name, and for a pattern
 * that cannot be read. */
struct protection_glob *protection_glob_of_check(struct arena *arena, const char *glob);
bool protection_glob_matches(const struct protection_glob *glob, struct str text);
