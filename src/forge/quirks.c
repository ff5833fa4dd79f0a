#include "forge/quirks.h"

#include <assert.h>

static const struct {
    enum quirk quirk;
    enum forge_kind kind;
    struct forge_version since, until;
} quirks[] = {
    /* A name that is both a branch and a tag stands for the branch. To git and the other forges it is the tag. */
    {QUIRK_BRANCH_HIDES_TAG, FORGE_GITHUB},
    /* The list of issues ignores "sort". */
    {QUIRK_CANNOT_SORT_ISSUES, FORGE_GITEA},
    {QUIRK_CANNOT_SORT_ISSUES, FORGE_FORGEJO, .until = {11}},
    /* The state "closed" leaves out what was merged, and "merged" is a state of its own. */
    {QUIRK_CLOSED_OMITS_MERGED, FORGE_GITLAB},
    /* With the db indexer, issue search looks for its whole text, operators included. Seen on 11, and not on 15. */
    {QUIRK_DB_SEARCH_IS_LITERAL, FORGE_FORGEJO, .until = {15}},
    /* A review comment is stored with the number that its line has in the commit that last changed it. A later comment
     * of the same review that is sent with that number is put on the earlier one's line. It began with 13.0.3. */
    {QUIRK_BLAMED_COMMENT_LINES, FORGE_FORGEJO, .since = {13}},
    /* The list of pull requests ignores the order "recentclose". */
    {QUIRK_CANNOT_SORT_BY_CLOSING, FORGE_GITEA, .until = {1, 25}},
    {QUIRK_CANNOT_SORT_BY_CLOSING, FORGE_FORGEJO, .until = {12}},
    /* A required check whose state is "warning" lets a pull request merge. */
    {QUIRK_MERGES_ON_WARNING, FORGE_GITEA, .since = {1, 25}},
    /* The list of pull requests ignores "poster". */
    {QUIRK_IGNORES_POSTER, FORGE_GITEA, .until = {1, 23}},
    {QUIRK_IGNORES_POSTER, FORGE_FORGEJO, .until = {11}},
    /* The list of pull requests cannot be relied on to filter by label, milestone or author. */
    {QUIRK_FEW_PULL_FILTERS, FORGE_GITHUB},
    {QUIRK_FEW_PULL_FILTERS, FORGE_GITLAB},
    /* A job with continue-on-error is shown as failed. Only the success of its run tells that it was allowed to. */
    {QUIRK_JOBS_MAY_FAIL, FORGE_GITEA, .since = {1, 27}},
    {QUIRK_JOBS_MAY_FAIL, FORGE_GITHUB},
    /* The link in a job's status has the ids of the run and job, and not the run's number and the job's place. */
    {QUIRK_LINKS_HOLD_IDS, FORGE_GITEA, .since = {1, 26}},
    /* A run that a newer push cancels before it starts never updates its statuses. */
    {QUIRK_REPLACED_RUN_STAYS_PENDING, FORGE_FORGEJO},
    /* The checks that a branch requires are plain names, not patterns. */
    {QUIRK_REQUIRED_ARE_NAMES, FORGE_GITHUB},
    /* A running job's log is not served. */
    {QUIRK_LOG_ONLY_WHEN_FINISHED, FORGE_GITHUB},
    /* Switching off an external tracker or wiki is ignored, so it is first replaced by the forge's own. */
    {QUIRK_EXTERNAL_FEATURE_STAYS_ON, FORGE_FORGEJO},
    /* An owner may be "group/subgroup". */
    {QUIRK_NESTED_OWNERS, FORGE_GITLAB},
    /* A secondary rate limit is a 403 or 429, often with no Retry-After. GitHub asks for a minute's rest then. */
    {QUIRK_RATE_LIMIT_LASTS_A_MINUTE, FORGE_GITHUB},
    /* A comment can arrive without any change to the pull request's own fields. */
    {QUIRK_SILENT_NOTES, FORGE_GITLAB},
    /* Issue search finds any of its words, and their misspellings. "+" requires a word, and quotes make it exact. */
    {QUIRK_SEARCH_HAS_OPERATORS, FORGE_FORGEJO},
    /* Issues sort by their milestone's due date if it is earlier or they have none, and "none" may be the year 9999. */
    {QUIRK_SORTS_BY_MILESTONE_DATE, FORGE_FORGEJO},
    /* A title is silently cut after 255 bytes. Later versions of Gitea count its width instead. */
    {QUIRK_TITLE_LIMIT_IS_IN_BYTES, FORGE_FORGEJO},
    {QUIRK_TITLE_LIMIT_IS_IN_BYTES, FORGE_GITEA, .until = {1, 24}},
    /* A token can be limited to chosen repositories. It then has only the scopes for repositories and issues, sees no
     * other private repository, and may only read the public ones. */
    {QUIRK_TOKENS_FOR_CHOSEN_REPOSITORIES, FORGE_FORGEJO, .since = {15}},
    /* The list of runs leaves out those from before a transfer to another owner. Their started jobs are still listed.
     */
    {QUIRK_TRANSFER_HIDES_RUNS, FORGE_FORGEJO, .since = {12}},
    /* A boolean input of a dispatch is true only if it is "on", as from a web form's box. "true" becomes false. */
    {QUIRK_TRUE_INPUT_IS_ON, FORGE_FORGEJO, .until = {14}},
};

bool forge_has_quirk(const struct forge *forge, enum quirk quirk)
{
    for (size_t i = 0; i < COUNT_OF(quirks); i++) {
        if (quirks[i].quirk != quirk)
            continue;
        assert(forge_knows_flavour(forge) || (quirks[i].kind != FORGE_GITEA && quirks[i].kind != FORGE_FORGEJO));
        if (quirks[i].kind == forge->kind && version_within(forge->version, quirks[i].since, quirks[i].until))
            return true;
    }
    return false;
}
