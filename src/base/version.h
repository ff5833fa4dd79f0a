#pragma once

#define PROGRAM_NAME "forgejo-mcp"
#define PROGRAM_VERSION "0.1.0"
