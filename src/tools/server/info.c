#include "tools/catalog.h"

const struct tool_group tools_server_info = {TOOLSET_ALWAYS};
