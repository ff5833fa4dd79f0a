/* get_release_changes.
 *
 *  resolve both ends, and read the latest closed pull requests --> list the commits between the ends
 *    --> (read older pull requests) --> (read the commits of those that may have been rebased) --> answer
 *
 * A pull request counts if the commit that merged it is in the range. Its date says nothing, since it may have been
 * merged into another branch. */
#include "base/json_write.h"
#include "engine/fan_out.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/history.h"
#include "ops/refs.h"
#include "ops/rows.h"
#include "text/closing_words.h"
#include "tools/catalog.h"

enum {
    MAX_COMMITS = 5000,
    MAX_PULL_PAGES = 200,
    FIRST_PULLS = 50,
    CLOCK_SLACK_SECONDS = 24 * 60 * 60,
    HEADER_BYTES = 1000,
};

/* What is known about one commit of the range. */
struct mark {
    const struct json *pull; /* that it merged */
    bool is_in_pull, is_visited;
};

struct changes {
    const char *from, *to; /* as the forge takes them; `from` is NULL before the first release */
    struct response latest;
    struct rows commits, pulls, older_pulls;
    struct commit_index index;
    struct mark *marks; /* in the order of the index */
    int64_t oldest;     /* no pull request that was last changed before this can have been merged in the range */
    bool has_enough;
    const struct json **rebased; /* the commits that may end a rebased pull request */
};

static struct mark *mark_of(const struct changes *changes, struct str sha)
{
    const struct json **place = commit_index_find(&changes->index, sha);
    return place ? &changes->marks[place - changes->index.rows] : NULL;
}

static const struct json *commit_at(const struct changes *changes, const struct mark *mark)
{
    return changes->index.rows[mark - changes->marks];
}

static struct mark *first_parent(const struct changes *changes, const struct json *commit)
{
    return mark_of(changes, json_text(json_first(json_get(commit, "parents"))));
}

/* Walks first parents before the others, so what is first reached through a merge's other parent came in with it. */
static void mark_merged_branches(struct call *call, const struct changes *changes)
{
    size_t most = 1, depth = 0;
    json_each (commit, changes->commits.json)
        most += MAX(json_count(json_get(commit, "parents")), 1);
    struct visit {
        struct mark *mark;
        bool is_in_pull;
    } *stack = ARENA_ARRAY(call->arena, struct visit, most);
    stack[depth++].mark = mark_of(changes, str_of(changes->to));
    while (depth > 0) {
        struct visit visit = stack[--depth];
        if (!visit.mark || visit.mark->is_visited)
            continue;
        visit.mark->is_visited = true;
        visit.mark->is_in_pull |= visit.is_in_pull;
        const struct json *first = json_first(json_get(commit_at(changes, visit.mark), "parents"));
        for (const struct json *other = first ? first->next : NULL; other; other = other->next)
            stack[depth++] = (struct visit){mark_of(changes, other->text), visit.is_in_pull || visit.mark->pull};
        stack[depth++] = (struct visit){mark_of(changes, json_text(first)), visit.is_in_pull};
    }
}

/* The pull requests come first, and the commits after them, in one sequence that the cursor counts. */
struct page {
    struct buf *out;
    size_t budget;
    uint64_t skip, seen, next;
};

static bool page_wants(struct page *page)
{
    if (page->seen++ < page->skip || page->next)
        return false;
    if (page->out->len > page->budget && page->seen > page->skip + 1)
        page->next = page->seen - 1;
    return !page->next;
}

static void add_rows(const struct changes *changes, struct page *page)
{
    struct buf *out = page->out;
    json_open_at(out, "pull_requests", '[');
    json_each (commit, changes->commits.json) {
        const struct json *pull = mark_of(changes, json_get_str(commit, "sha"))->pull;
        if (pull && page_wants(page))
            json_add(out, pull);
    }
    json_close(out, ']');
    json_open_at(out, "other_commits", '[');
    json_each (commit, changes->commits.json) {
        const struct mark *mark = mark_of(changes, json_get_str(commit, "sha"));
        if (mark->pull || mark->is_in_pull || !page_wants(page))
            continue;
        json_open(out, '{');
        row_put(out, commit, WORDS("sha", "message", "author"));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static struct next answer(struct call *call)
{
    const struct changes *changes = STATE_OF(call, struct changes);
    mark_merged_branches(call, changes);
    struct buf *out = reply_open(call);
    json_put(out, "from", arg(call, "from") ? arg(call, "from") : json_get(changes->latest.json, "tag_name"));
    json_put_cstr(out, "to", changes->to);
    json_put_int(out, "commit_count", changes->commits.count);
    if (!changes->from)
        json_put_cstr(out, "note", "There is no release yet, so this is the whole history.");
    else if (changes->commits.count == 0 && arg(call, "to"))
        json_put_cstr(out, "note",
                      "\"from\" holds all of \"to\". For a past release, give the one before it as \"from\".");
    if (changes->older_pulls.stopped && !changes->has_enough)
        json_put_cstr(out, "incomplete",
                      "Not all closed pull requests were read, so some of other_commits may belong to one.");
    struct page page = {out, DEFAULT_BUDGET - 3 * HEADER_BYTES, call->cursor.position};
    add_rows(changes, &page);
    if (page.next) {
        struct json *pins = json_new(call->arena, JSON_OBJECT);
        row_set(call->arena, pins, "to", changes->to);
        if (changes->from)
            row_set(call->arena, pins, "from", changes->from);
        reply_next(call, pins, &(struct cursor){page.next});
    }
    return reply_close(call);
}

struct rebase {
    const struct changes *changes;
    const struct json *last;
    struct rows commits;
};

static bool is_copy_of(const struct json *commit, const struct json *original)
{
    return str_equal(json_get_str(commit, "message"), json_get_str(original, "message")) &&
           row_seconds(commit, "date") == row_seconds(original, "date");
}

/* A rebase gives commits new SHAs, but keeps their subjects, their authors' dates and their order. */
static struct next mark_rebased(struct call *call)
{
    const struct rebase *rebase = STATE_OF(call, struct rebase);
    struct mark *mark = first_parent(rebase->changes, rebase->last);
    json_each (original, rebase->commits.json) {
        if (mark && !mark->pull && original != json_first(rebase->commits.json) &&
            is_copy_of(commit_at(rebase->changes, mark), original)) {
            mark->is_in_pull = true;
            mark = first_parent(rebase->changes, commit_at(rebase->changes, mark));
        }
    }
    return done();
}

static struct next read_pull_commits(struct call *call)
{
    struct rebase *rebase = STATE_OF(call, struct rebase);
    const struct json *pull = mark_of(rebase->changes, json_get_str(rebase->last, "sha"))->pull;
    call_list(call, &(struct listing){{ENDPOINT_PULL_COMMITS, VARS({"index", json_get_cstr(pull, "number")})}},
              &rebase->commits);
    return then(mark_rebased);
}

static void examine_rebase(struct call *worker, void *context, size_t index)
{
    const struct changes *changes = context;
    call_round(worker, read_pull_commits, ARENA_MAKE(worker->arena, struct rebase, changes, changes->rebased[index]),
               NULL);
}

/* The forge does not say how a pull request was merged. One that left no merge commit was squashed or rebased, which
 * matters only where the commit before it is not yet accounted for. */
static struct next find_rebased(struct call *call)
{
    struct changes *changes = STATE_OF(call, struct changes);
    size_t count = 0;
    changes->rebased = ARENA_ARRAY(call->arena, const struct json *, changes->index.count + 1);
    json_each (commit, changes->commits.json) {
        const struct mark *parent = first_parent(changes, commit);
        if (mark_of(changes, json_get_str(commit, "sha"))->pull && json_count(json_get(commit, "parents")) == 1 &&
            parent && !parent->pull)
            changes->rebased[count++] = commit;
    }
    call_fan_out(call, count, FAN_OUT_WIDTH, examine_rebase, changes);
    return then(answer);
}

/* Notes a pull request at the commit that merged it, and keeps no row, since bodies are large. */
static bool note_pull(struct call *call, void *context, const struct json *pull)
{
    struct changes *changes = context;
    changes->has_enough |= row_seconds(pull, "updated_at") < changes->oldest;
    struct mark *mark = json_get_bool(pull, "merged") ? mark_of(changes, json_get_str(pull, "merge_commit_sha")) : NULL;
    if (!mark || mark->pull)
        return false;
    struct json *row = json_new(call->arena, JSON_OBJECT), *closed = json_new(call->arena, JSON_ARRAY);
    for (const char *const *key = WORDS("number", "title", "user", "labels"); *key; key++)
        if (json_get(pull, *key))
            json_set(row, *key, json_copy(call->arena, json_get(pull, *key)));
    add_closed_issues(call->arena, closed, json_get_str(pull, "title"));
    add_closed_issues(call->arena, closed, json_get_str(pull, "body"));
    if (closed->count > 0)
        json_set(row, "closes", closed);
    mark->pull = row;
    return false;
}

static struct next match_pulls(struct call *call)
{
    struct changes *changes = STATE_OF(call, struct changes);
    if (changes->commits.more)
        return call_fail(call, "There are more than 5,000 commits in this range. Give a later \"from\".");
    changes->index = commit_index_of(call->arena, changes->commits.json);
    changes->marks = ARENA_ARRAY(call->arena, struct mark, changes->index.count + 1);
    changes->oldest = INT64_MAX;
    json_each (commit, changes->commits.json)
        changes->oldest = MIN(changes->oldest, row_seconds(commit, "committed") - CLOCK_SLACK_SECONDS);
    json_each (pull, changes->pulls.json)
        note_pull(call, changes, pull);
    /* From the top again, since the order may have changed meanwhile. */
    if (changes->pulls.more && !changes->has_enough)
        call_list(call,
                  &(struct listing){{ENDPOINT_LATEST_CLOSED_PULLS},
                                    .filter = {note_pull, changes},
                                    .max_pages = MAX_PULL_PAGES,
                                    .may_stop = true,
                                    .has_enough = &changes->has_enough},
                  &changes->older_pulls);
    return then(find_rebased);
}

/* A mirror has no pull requests, and neither has a repository in which they are off. */
static bool means_none(const struct outcome *outcome)
{
    return !outcome->error || outcome->cause == CAUSE_FEATURE_OFF || outcome->cause == CAUSE_MIRROR;
}

static struct next list_commits(struct call *call)
{
    struct changes *changes = STATE_OF(call, struct changes);
    if (!means_none(&changes->pulls.outcome))
        return call_fail_with(call, &changes->pulls.outcome);
    if (changes->latest.json)
        changes->from = arena_printf(call->arena, "refs/tags/%s", json_get_str(changes->latest.json, "tag_name").data);
    call_list(call,
              &(struct listing){{ENDPOINT_COMMITS_SINCE_RELEASE, VARS({"head", changes->to}, {"base", changes->from})},
                                .take = MAX_COMMITS},
              &changes->commits);
    return then(match_pulls);
}

static struct next get_changes(struct call *call)
{
    struct changes *changes = CALL_STATE(call, struct changes);
    call_resolve_ref(call, arg_cstr(call, "to"), &changes->to);
    if (arg(call, "from"))
        call_resolve_ref(call, arg_cstr(call, "from"), &changes->from);
    else
        call_fetch(call, &(struct request){ENDPOINT_LATEST_RELEASE, .tolerate = HTTP_STATUS_NOT_FOUND},
                   &changes->latest);
    call_list(call, &(struct listing){{ENDPOINT_LATEST_CLOSED_PULLS, .optional = true}, .take = FIRST_PULLS},
              &changes->pulls);
    return then(list_commits);
}

static const struct param param_from = {"from", .description = "Tag, branch or commit; default: the latest release",
                                        .local = true};
static const struct param param_to = {"to", .description = "Default: the default branch", .local = true};

static const struct tool tools[] = {
    {
        .name = "get_release_changes",
        .summary = "All that release notes need: the pull requests merged since a release, with the issues that they "
                   "close, and the other commits.",
        .keywords = "changelog notes unreleased since last merged pull shipped changed",
        .optional = PARAMS(&param_from, &param_to),
        .endpoint = ENDPOINT_LATEST_RELEASE,
        .start = get_changes,
        .authored = true,
    },
};

const struct tool_group tools_release_changes = TOOL_GROUP("releases", tools);
