/* Ways in which a forge behaves that no endpoint's row can express. quirks.c says which forges and versions do so. */
#pragma once

#include "forge/forge.h"

enum quirk {
    QUIRK_BRANCH_HIDES_TAG,
    QUIRK_CANNOT_SORT_ISSUES,
    QUIRK_CLOSED_OMITS_MERGED,
    QUIRK_DB_SEARCH_IS_LITERAL,
    QUIRK_BLAMED_COMMENT_LINES,
    QUIRK_CANNOT_SORT_BY_CLOSING,
    QUIRK_IGNORES_POSTER,
    QUIRK_EXTERNAL_FEATURE_STAYS_ON,
    QUIRK_MERGES_ON_WARNING,
    QUIRK_FEW_PULL_FILTERS,
    QUIRK_JOBS_MAY_FAIL,
    QUIRK_LINKS_HOLD_IDS,
    QUIRK_REPLACED_RUN_STAYS_PENDING,
    QUIRK_REQUIRED_ARE_NAMES,
    QUIRK_TRANSFER_HIDES_RUNS,
    QUIRK_LOG_ONLY_WHEN_FINISHED,
    QUIRK_NESTED_OWNERS,
    QUIRK_RATE_LIMIT_LASTS_A_MINUTE,
    QUIRK_SEARCH_HAS_OPERATORS,
    QUIRK_SILENT_NOTES,
    QUIRK_SORTS_BY_MILESTONE_DATE,
    QUIRK_TITLE_LIMIT_IS_IN_BYTES,
    QUIRK_TOKENS_FOR_CHOSEN_REPOSITORIES,
    QUIRK_TRUE_INPUT_IS_ON,
};

/* If Gitea or Forgejo has the quirk in any version, the forge's flavour must have been learnt first. */
bool forge_has_quirk(const struct forge *forge, enum quirk quirk);
