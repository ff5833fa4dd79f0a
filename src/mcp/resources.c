#include "mcp/feature.h"

const struct mcp_feature feature_resources = {(const struct mcp_method[]){{0}}};
