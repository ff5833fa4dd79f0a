#include "mcp/feature.h"

const struct mcp_feature feature_subscriptions = {(const struct mcp_method[]){{0}}};
