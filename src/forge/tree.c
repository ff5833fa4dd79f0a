#include "forge/tree.h"

static const struct {
    const char *mode, *name;
} kinds[] = {
    [ENTRY_ABSENT] = {NULL, "file"},         [ENTRY_FILE] = {"100644", "file"},
    [ENTRY_EXECUTABLE] = {"100755", "file"}, [ENTRY_DIRECTORY] = {"40000", "dir"},
    [ENTRY_SYMLINK] = {"120000", "symlink"}, [ENTRY_SUBMODULE] = {"160000", "submodule"},
};

enum entry_kind entry_kind_of(struct str mode)
{
    enum entry_kind kind = ENTRY_SUBMODULE;
    while (kind > ENTRY_FILE && !str_ends(mode, kinds[kind].mode))
        kind--;
    return kind;
}

const char *entry_kind_mode(enum entry_kind kind)
{
    return kinds[kind].mode;
}

const char *entry_kind_name(enum entry_kind kind)
{
    return kinds[kind].name;
}
