#include "forge/dialect.h"

const struct endpoint woodpecker_ci[] = {
    {ENDPOINT_CANCEL_RUN, HTTP_POST, "/repos/{ci_repository}/pipelines/{run_number}/cancel"},
    {0},
};
