#include "tools/catalog.h"

const struct tool_group tools_pulls = {"pulls"};
