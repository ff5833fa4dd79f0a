#include "ops/windows.h"
#include "tools/catalog.h"
#include "tools/git/arguments.h"
#include "tools/git/steps.h"

static const struct param param_scope = {"scope", .description = "Default worktree: unstaged changes",
                                         .choices = WORDS("worktree", "staged", "all"), .fallback = "\"worktree\""};
static const struct param param_format = {"format", .choices = WORDS("patch", "stat", "paths"),
                                          .fallback = "\"patch\""};
static const struct param param_base = {"base", .description = "Compare with this commit, or a range: main...HEAD",
                                        .check = check_revision_or_range, .prepare = prepare_revision};
static const struct param param_range = {"rev", .description = "Commit or range (main..HEAD)",
                                         .check = check_revision_or_range, .prepare = prepare_revision};

static const struct tool tools[] = {
    {
        .name = "git_status",
        .summary = "Show the local checkout's branch, its distance from upstream, and changed, conflicted and "
                   "untracked files.",
        .keywords = "local working tree uncommitted",
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .start = git_status_start,
        .is_metadata = true,
    },
    {
        .name = "git_diff",
        .summary = "Diff the local checkout. Untracked files are not included.",
        .keywords = "local uncommitted staged",
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .optional = PARAMS(&param_scope, &param_format, &param_base, DIFF_WINDOW_PARAMS, &param_max_bytes),
        .start = git_diff_start,
    },
    {
        .name = "git_log",
        .summary = "List local commits, newest first.",
        .keywords = "local history",
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .optional = PARAMS(&param_range, &param_git_path, &param_limit),
        .start = git_log_start,
    },
    {
        .name = "git_show",
        .summary = "Read a local commit (default HEAD): its message, and its diff against its first parent.",
        .keywords = "local commit",
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .optional = PARAMS(&param_git_revision, &param_paths),
        .start = git_show_start,
    },
    {
        .name = "git_show_file",
        .summary = "Read a file as it is in a local commit (default HEAD).",
        .keywords = "local",
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .required = PARAMS(&param_git_path),
        .optional = PARAMS(&param_git_revision, LINE_WINDOW_PARAMS),
        .start = git_show_file_start,
    },
    {
        .name = "git_blame",
        .summary = "Show which commit last changed each line of a local file (default: the working copy).",
        .keywords = "local annotate",
        .scope = SCOPE_CHECKOUT,
        .listed = true,
        .required = PARAMS(&param_git_path),
        .optional = PARAMS(&param_git_revision, LINE_WINDOW_PARAMS),
        .start = git_blame_start,
    },
};

const struct tool_group tools_git_reads = TOOL_GROUP("git", tools);
