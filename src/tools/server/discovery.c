#include "tools/catalog.h"

const struct tool_group tools_discovery = {TOOLSET_DISCOVERY};
