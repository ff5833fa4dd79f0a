#include "tools/catalog.h"

const struct tool_group tools_administration = {TOOLSET_ELEVATED};
