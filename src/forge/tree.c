#include "forge/tree.h"

enum entry_kind entry_kind_of(struct str mode)
{
    return str_ends(mode, "40000")  ? ENTRY_DIRECTORY
           : str_is(mode, "120000") ? ENTRY_SYMLINK
           : str_is(mode, "160000") ? ENTRY_SUBMODULE
           : str_is(mode, "100755") ? ENTRY_EXECUTABLE
                                    : ENTRY_FILE;
}

const char *entry_kind_name(enum entry_kind kind)
{
    return kind == ENTRY_DIRECTORY   ? "dir"
           : kind == ENTRY_SYMLINK   ? "symlink"
           : kind == ENTRY_SUBMODULE ? "submodule"
                                     : "file";
}
