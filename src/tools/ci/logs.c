#include "tools/catalog.h"

const struct tool_group tools_logs = {"ci"};
