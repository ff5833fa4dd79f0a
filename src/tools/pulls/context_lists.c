#include <stdlib.h>

#include "base/json_write.h"
#include "engine/params.h"
#include "engine/reply.h"
#include "ops/rows.h"
#include "tools/pulls/context.h"

enum {
    MAX_REVIEWERS = 50,
    MAX_MISSES = 20, /* items that do not fit, after which no smaller one is sought */
};
enum part_kind { PART_BODY, PART_THREADS, PART_CONVERSATION, PART_FILES, PART_COUNT };

/* A list that gets a share of the budget. */
struct part {
    const char *key, *continued_by;
    /* Writes one item, and says whether any of it was cut. */
    bool (*add)(struct buf *out, const void *item, size_t body_limit);
    const void **items; /* the most important first */
    size_t count;
    bool has_more;
    size_t size, room; /* the bytes that it needs, and those that it gets */
};

static bool add_file(struct buf *out, const void *file, size_t body_limit)
{
    (void)body_limit;
    json_add(out, file);
    return false;
}

static bool add_remark(struct buf *out, const void *item, size_t body_limit)
{
    const struct note *note = item;
    json_open(out, '{');
    json_put_str(out, "user", note->user);
    json_put_str(out, "created_at", note->created_at);
    json_put_str(out, "review", note->state);
    bool cut = row_put_body(out, note->row, body_limit);
    json_close(out, '}');
    return cut;
}

static bool add_thread(struct buf *out, const void *item, size_t body_limit)
{
    const struct thread *thread = item;
    bool cut = false;
    json_open(out, '{');
    json_put_int(out, "id", thread->first->id);
    placement_add(out, thread->first->placement);
    placement_add_code(out, thread->first->placement);
    thread_add_resolved(out, thread);
    json_open_at(out, "comments", '[');
    for (const struct note *note = thread->first; note; note = note->next_in_thread) {
        json_open(out, '{');
        json_put_str(out, "user", note->user);
        cut |= row_put_body(out, note->row, MAX(body_limit / thread->count, LEAST_BODY));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    return cut;
}

/* The unresolved threads come first. */
static struct part threads_of(struct arena *arena, const struct notes *notes)
{
    struct part part = {"threads", "list_review_comments", add_thread,
                        ARENA_ARRAY(arena, const void *, notes->count + 1)};
    for (int resolved = 0; resolved <= 1; resolved++) {
        for (size_t i = 0; i < notes->count; i++) {
            const struct thread *thread = notes->all[i]->thread;
            if (thread && thread->first == notes->all[i] && (thread->resolution == THREAD_RESOLVED) == resolved)
                part.items[part.count++] = thread;
        }
    }
    return part;
}

/* Comments and the text of reviews, newest first. */
static struct part conversation_of(struct arena *arena, const struct notes *notes)
{
    struct part part = {"conversation", "list_issue_comments", add_remark,
                        ARENA_ARRAY(arena, const void *, notes->count + 1)};
    for (size_t i = notes->count; i-- > 0;)
        if (!notes->all[i]->placement && notes->all[i]->body.len > 0)
            part.items[part.count++] = notes->all[i];
    return part;
}

static struct part files_of(struct arena *arena, const struct rows *files)
{
    struct part part = {"files", "get_pull_request_files", add_file,
                        ARENA_ARRAY(arena, const void *, json_count(files->json) + 1), .has_more = files->more};
    json_each (file, files->json)
        part.items[part.count++] = file;
    return part;
}

struct reviewer {
    const struct note *review;
    size_t position; /* of the user's first review */
};

static int by_position(const void *left, const void *right)
{
    const struct reviewer *a = left, *b = right;
    return COMPARE(a->position, b->position);
}

static int by_user(const void *left, const void *right)
{
    const struct reviewer *a = left, *b = right;
    int order = strcmp(a->review->user.data, b->review->user.data);
    return order ? order : by_position(a, b);
}

void context_add_reviews(struct call *call, struct buf *out)
{
    const struct context *context = STATE_OF(call, struct context);
    const struct notes *notes = &context->notes;
    struct str head_sha = json_get_str(context->pull.row, "head_sha");
    struct reviewer *reviewers = ARENA_ARRAY(call->arena, struct reviewer, notes->count + 1);
    size_t count = 0, users = 0;
    for (size_t i = 0; i < notes->count; i++)
        if (notes->all[i]->kind == NOTE_REVIEW)
            reviewers[count++] = (struct reviewer){notes->all[i], i};
    if (count == 0)
        return;
    qsort(reviewers, count, sizeof *reviewers, by_user);
    for (size_t i = 0; i < count; i++) {
        if (users == 0 || !str_equal(reviewers[users - 1].review->user, reviewers[i].review->user))
            reviewers[users++] = reviewers[i];
        /* A later remark does not take back an approval or a request for changes. */
        else if (!str_is(reviewers[i].review->state, "COMMENT"))
            reviewers[users - 1].review = reviewers[i].review;
    }
    qsort(reviewers, users, sizeof *reviewers, by_position);
    json_open_at(out, "reviews", '[');
    for (size_t i = 0; i < users; i++) {
        const struct note *review = reviewers[i].review;
        if (i >= MAX_REVIEWERS && !str_is(review->state, "REQUEST_CHANGES"))
            continue;
        /* Gitea and Forgejo know when a push left the diff as it was. Elsewhere every push counts. */
        const char *commit = notes->reviews.json ? NULL : json_get_cstr(review->row, "commit_id");
        json_open(out, '{');
        row_put(out, review->row, WORDS("user", "state"));
        json_put_flag(out, "stale", json_get_bool(review->row, "stale") || (commit && !str_is(head_sha, commit)));
        json_put_flag(out, "dismissed", json_get_bool(review->row, "dismissed"));
        json_close(out, '}');
    }
    json_close(out, ']');
    if (users > MAX_REVIEWERS)
        json_put_size(out, "reviewers", users);
}

/* Where the forge does not serve that tool, this one is named with a larger budget. After the largest budget, only the
 * pull request's web page is left. */
void context_continue(struct call *call, const char *part, const char *tool, const struct cursor *cursor)
{
    struct context *context = STATE_OF(call, struct context);
    struct json *next = json_new(call->arena, JSON_OBJECT), *arguments = next_arguments(call, cursor);
    bool is_served = forge_may_serve(call->forge, engine_tool(call->engine, str_of(tool))->endpoint);
    size_t larger = MIN(context->budget * 4, call->engine->config->max_diff_bytes);
    json_set(context->more, part, next);
    if (!is_served && larger <= context->budget) {
        row_set(call->arena, next, "url", json_get_cstr(context->pull.row, "html_url"));
        return;
    }
    json_set(arguments, "index", json_new_int(call->arena, context->target.index));
    json_remove(arguments, param_max_bytes.name);
    if (is_served)
        json_remove(arguments, "diff");
    else
        json_set(arguments, param_max_bytes.name, json_new_int(call->arena, (int64_t)larger));
    row_set(call->arena, next, "tool", is_served ? tool : call->tool->name);
    json_set(next, "arguments", arguments);
}

/* The conversation is chosen from its end, and shown from its start. */
static void add_part(struct call *call, struct buf *out, const struct part *part, enum part_kind kind)
{
    bool is_conversation = kind == PART_CONVERSATION;
    size_t count = part->count, shown = 0, used = 0;
    size_t body_limit = part->size <= part->room ? SIZE_MAX : MAX(part->room / 3, LEAST_BODY);
    struct str *written = ARENA_ARRAY(call->arena, struct str, count + 1);
    struct buf *scratch = arena_buf(call->arena);
    bool cut = part->has_more, review_cut = false, full = false;
    for (size_t i = 0, misses = 0; i < count; i++) {
        const void *item = part->items[i];
        scratch->len = 0;
        bool item_cut = misses < MAX_MISSES && part->add(scratch, item, body_limit);
        /* A conversation with gaps would mislead, so it ends at the first remark that does not fit. */
        full = (full && is_conversation) || misses >= MAX_MISSES || used + scratch->len + 1 > part->room;
        misses += full;
        cut |= item_cut || full;
        review_cut |= (item_cut || full) && is_conversation && ((const struct note *)item)->kind == NOTE_REVIEW;
        if (full)
            continue;
        used += scratch->len + 1;
        written[shown++] = arena_str(call->arena, buf_str(scratch));
    }
    if (cut)
        context_continue(call, part->key, part->continued_by, &(struct cursor){0});
    if (review_cut)
        context_continue(call, "reviews", "list_pull_request_reviews", &(struct cursor){0});
    if (shown < count && kind != PART_FILES)
        json_put_size(out, arena_printf(call->arena, "%s_left_out", part->key), count - shown);
    if (shown == 0)
        return;
    json_open_at(out, part->key, '[');
    for (size_t i = 0; i < shown; i++)
        json_add_raw(out, written[is_conversation ? shown - 1 - i : i]);
    json_close(out, ']');
}

/* Each part gets what it needs or an equal share, and what one leaves goes to the others. */
static void share_out(struct part parts[PART_COUNT], size_t room)
{
    bool served[PART_COUNT] = {false};
    for (size_t left = PART_COUNT; left > 0; left--) {
        size_t smallest = PART_COUNT;
        for (size_t i = 0; i < PART_COUNT; i++)
            if (!served[i] && (smallest == PART_COUNT || parts[i].size < parts[smallest].size))
                smallest = i;
        served[smallest] = true;
        parts[smallest].room = MIN(parts[smallest].size, room / left);
        room -= parts[smallest].room;
    }
}

size_t context_room(const struct context *context, size_t used)
{
    return context->budget - MIN(used, context->budget);
}

void context_add_lists(struct call *call, struct buf *out, const struct json *pull)
{
    const struct context *context = STATE_OF(call, struct context);
    struct part parts[] = {
        [PART_BODY] = {"body", "get_pull_request"},
        [PART_THREADS] = threads_of(call->arena, &context->notes),
        [PART_CONVERSATION] = conversation_of(call->arena, &context->notes),
        [PART_FILES] = files_of(call->arena, &context->files),
    };
    struct buf *scratch = arena_buf(call->arena);
    row_put_body(scratch, pull, SIZE_MAX);
    parts[PART_BODY].size = scratch->len + 1;
    for (enum part_kind i = PART_THREADS; i < PART_COUNT; i++) {
        for (size_t n = 0; n < parts[i].count && parts[i].size <= context->budget; n++) {
            scratch->len = 0;
            parts[i].add(scratch, parts[i].items[n], SIZE_MAX);
            parts[i].size += scratch->len + 1;
        }
    }
    size_t room = context_room(context, out->len + CONTINUATION_BYTES);
    share_out(parts, room - MIN(context->diff_start->len, room / 2));
    if (row_put_body(out, pull, parts[PART_BODY].room))
        context_continue(call, parts[PART_BODY].key, parts[PART_BODY].continued_by, &(struct cursor){0});
    for (enum part_kind i = PART_THREADS; i < PART_COUNT; i++)
        add_part(call, out, &parts[i], i);
}
