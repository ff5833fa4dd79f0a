/* The events of an issue's timeline that bear on its meaning, each as one small object. */
#include "forge/gitea/gitea.h"

static const struct view view_source = VIEW({"repository.full_name"}, {"number"}, {"title"}, {"state"}, {"user.login"},
                                            {"pull_request.merged", FIELD_ZERO, "merged"});
const struct view gitea_view_event =
    VIEW({"type"}, {"user.login"}, {"created_at"}, {"body"}, {"label.name"}, {"assignee.login"}, {"removed_assignee"},
         {"milestone.title"}, {"old_milestone.title"}, {"ref_action"}, {"ref_commit_sha"},
         {"ref_issue", .view = &view_source});

static void copy_member(struct arena *arena, struct json *to, const char *key, const struct json *value)
{
    if (value)
        json_set(to, key, json_copy(arena, value));
}

/* A commit's repository is given only in the event's text: <a href="/prefix/owner/repo/commit/SHA">subject</a>. */
static const char *repository_of_commit(struct arena *arena, struct str html)
{
    str_cut(&html, '"');
    struct str link = str_cut(&html, '"'), parts[4] = {0};
    while (link.len > 0) {
        memmove(parts, parts + 1, sizeof parts - sizeof *parts);
        parts[COUNT_OF(parts) - 1] = str_cut(&link, '/');
    }
    return arena_printf(arena, "%.*s/%.*s", STR_ARG(parts[0]), STR_ARG(parts[1]));
}

/* Fills in an event's details, and returns its name; or NULL for one that is left out. */
static const char *describe(struct arena *arena, const struct json *row, struct json *event)
{
    struct str type = json_get_str(row, "type"), action = json_get_str(row, "ref_action");
    const struct json *source = json_get(row, "ref_issue");
    /* A reference that was edited away is kept, as "neutered". */
    if (source && str_ends(type, "_ref") && !str_is(action, "neutered")) {
        json_each (member, source)
            if (!str_is(member->key, "merged"))
                copy_member(arena, event, member->key.data, member);
        if (json_get_bool(source, "merged"))
            row_set(arena, event, "state", "merged");
        row_set_flag(arena, event, "closes", str_is(action, "closes"));
        return json_get(source, "merged") ? "pull_request" : "issue";
    }
    if (str_is(type, "commit_ref")) {
        row_set(arena, event, "repository", repository_of_commit(arena, json_get_str(row, "body")));
        copy_member(arena, event, "sha", json_get(row, "ref_commit_sha"));
        return "commit";
    }
    if (str_is(type, "label")) {
        copy_member(arena, event, "label", json_get(row, "label"));
        return str_is(json_get_str(row, "body"), "1") ? "labelled" : "unlabelled";
    }
    if (str_is(type, "assignees")) {
        copy_member(arena, event, "assignee", json_get(row, "assignee"));
        return json_get(row, "removed_assignee") ? "unassigned" : "assigned";
    }
    if (str_is(type, "milestone")) {
        copy_member(arena, event, "milestone",
                    json_get(row, json_get(row, "milestone") ? "milestone" : "old_milestone"));
        return json_get(row, "milestone") ? "milestone_set" : "milestone_removed";
    }
    static const char *const changes[][2] = {{"close", "closed"},
                                             {"reopen", "reopened"},
                                             {"merge_pull", "merged"},
                                             {"lock", "locked"},
                                             {"unlock", "unlocked"},
                                             {"change_title", "renamed"},
                                             {0}};
    const char *change = word_translated(changes, type.data);
    return change != type.data ? change : NULL;
}

void gitea_expand_event(struct arena *arena, struct json *row, struct json *out)
{
    struct json *event = json_new(arena, JSON_OBJECT);
    json_set(event, "event", json_new(arena, JSON_STRING));
    copy_member(arena, event, "user", json_get(row, "user"));
    copy_member(arena, event, "created_at", json_get(row, "created_at"));
    const char *name = describe(arena, row, event);
    if (!name)
        return;
    event->first->text = str_of(name);
    json_append(out, event);
}
