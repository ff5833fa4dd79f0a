#include "mcp/feature.h"

const struct mcp_feature feature_prompts = {(const struct mcp_method[]){{0}}};
