/* Every tool. A folder here is a toolset, and each of these groups is one file's rows. */
#pragma once

#include "engine/tool.h"

extern const struct tool_group tools_server_info, tools_repositories, tools_files, tools_directories, tools_code_search,
    tools_changes, tools_branches, tools_commits, tools_commit_diff, tools_issues, tools_triage, tools_comments,
    tools_issue_membership, tools_issue_dependencies, tools_issue_times, tools_labels, tools_milestones, tools_pulls,
    tools_pull_context, tools_pull_diff, tools_reviews, tools_submit_review, tools_statuses, tools_actions,
    tools_workflows, tools_dispatch, tools_logs, tools_explain, tools_builds, tools_pr_watch, tools_releases,
    tools_wiki, tools_people, tools_notifications, tools_git_reads, tools_git_writes, tools_discovery, tools_merge,
    tools_administration, tools_pull_writes, tools_update_branch, tools_review_replies, tools_reviewers,
    tools_pending_review, tools_cherry_pick, tools_blame, tools_compare, tools_issue_context, tools_issue_templates,
    tools_reactions, tools_teams, tools_inbox, tools_release_changes, tools_attachment_reads, tools_attachment_writes,
    tools_artifact, tools_git_branch, tools_git_remotes, tools_content_deletions;

/* In the order of tools/list; NULL-terminated. */
extern const struct tool_group *const catalog[];
