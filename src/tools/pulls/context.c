#include "tools/catalog.h"

const struct tool_group tools_pull_context = {"pulls"};
