/* Answers review threads. Each forge has its own way into a thread:
 *
 *   lock --> read the notes --+--> Gitea 1.27: a reply to the comment ------------------------------+--> resolve
 *                             +--> Forgejo: a comment in the thread's review, on its stored line ---+
 *                             +--> older Gitea: a review for each commit that threads were begun on +            */
#include <inttypes.h>

#include "base/json_write.h"
#include "engine/fan_out.h"
#include "engine/reply.h"
#include "ops/notes.h"
#include "ops/params.h"
#include "tools/catalog.h"
#include "tools/pulls/pending.h"

struct answer {
    const struct json *asked;
    const struct note *first;     /* of the thread */
    const struct answer *sent_by; /* itself, or the earlier one in whose review it went */
    struct response posted, resolved;
};

struct replying {
    struct notes notes;
    struct answer *answers;
    size_t count;
};

static const char *error_of(const struct answer *answer)
{
    return answer->sent_by ? answer->sent_by->posted.outcome.error : NULL;
}

static struct next report(struct call *call)
{
    const struct replying *replying = STATE_OF(call, struct replying);
    struct buf *out = reply_open(call);
    const char *note = NULL;
    bool did_any = false;
    json_open_at(out, "replies", '[');
    for (const struct answer *answer = replying->answers; answer < replying->answers + replying->count; answer++) {
        const struct outcome *resolving = &answer->resolved.outcome;
        bool is_posted = answer->sent_by && !error_of(answer), is_resolved = resolving->status && !resolving->error;
        json_open(out, '{');
        json_put(out, "thread", json_get(answer->asked, "thread"));
        if (answer->sent_by)
            json_put_bool(out, "posted", is_posted);
        if (json_get_bool(answer->asked, "resolve"))
            json_put_bool(out, "resolved", is_resolved);
        if (resolving->cause == CAUSE_UNSUPPORTED)
            note = resolving->error;
        else
            json_put_cstr(out, "error", error_of(answer) ? error_of(answer) : resolving->error);
        json_close(out, '}');
        did_any |= is_posted || is_resolved;
    }
    json_close(out, ']');
    json_put_cstr(out, "note", note);
    if (!did_any)
        return call_fail_with(call, error_of(replying->answers) ? &replying->answers->sent_by->posted.outcome
                                                                : &replying->answers->resolved.outcome);
    return reply_close(call);
}

static void resolve_thread(struct call *worker, void *context, size_t index)
{
    struct answer *answer = &((struct replying *)context)->answers[index];
    if (json_get_bool(answer->asked, "resolve") && !error_of(answer))
        call_fetch(worker,
                   &(struct request){ENDPOINT_RESOLVE_THREAD, VARS({"id", var_int(worker, answer->first->id)}),
                                     .optional = true},
                   &answer->resolved);
}

static struct next resolve_threads(struct call *call)
{
    struct replying *replying = STATE_OF(call, struct replying);
    call_fan_out(call, replying->count, FAN_OUT_WIDTH, resolve_thread, replying);
    return then(report);
}

static void add_comment(struct buf *out, const struct answer *answer, int64_t line)
{
    const struct placement *placement = answer->first->placement;
    json_open(out, '{');
    json_put_str(out, "path", placement->path);
    json_put(out, "body", json_get(answer->asked, "body"));
    json_put_int(out, placement->on_old_side ? "old_position" : "new_position", line);
    json_close(out, '}');
}

/* Forgejo joins a comment to the first of its review that is stored with the line that it is sent with. Where there is
 * none, it takes that line for one of the review's commit. */
static int64_t line_to_send(const struct notes *notes, const struct note *first)
{
    const struct placement *own = first->placement;
    for (size_t i = 0; i < notes->count && !own->on_old_side; i++) {
        const struct note *note = notes->all[i];
        if (note->review_id == first->review_id && note->id < first->id && note->placement != own &&
            !note->placement->on_old_side && note->placement->stored_line == own->stored_line &&
            str_equal(note->placement->path, own->path))
            return own->written_line;
    }
    return own->on_old_side ? own->written_line : own->stored_line;
}

static void post_reply(struct call *worker, void *context, size_t index)
{
    const struct replying *replying = context;
    struct answer *answer = &replying->answers[index];
    if (!json_get(answer->asked, "body"))
        return;
    struct buf *body = arena_buf(worker->arena);
    bool has_replies = forge_endpoint(worker->forge, ENDPOINT_REPLY_TO_COMMENT);
    if (has_replies) {
        json_open(body, '{');
        json_put(body, "body", json_get(answer->asked, "body"));
        json_close(body, '}');
    } else {
        add_comment(body, answer, line_to_send(&replying->notes, answer->first));
    }
    answer->sent_by = answer;
    call_fetch(worker,
               &(struct request){has_replies ? ENDPOINT_REPLY_TO_COMMENT : ENDPOINT_ADD_REVIEW_COMMENT,
                                 VARS({"id", var_int(worker, answer->first->id)},
                                      {"review_id", var_int(worker, answer->first->review_id)}),
                                 .body = buf_str(body), .optional = true},
               &answer->posted);
}

static bool is_unsent(const struct answer *answer)
{
    return !answer->sent_by && json_get(answer->asked, "body");
}

/* The first answer that is unsent leads a review, which takes along all others to threads of the same commit. Reviews
 * go one at a time, since the forge gathers a user's comments in one pending review. */
static struct next post_next_review(struct call *call)
{
    const struct replying *replying = STATE_OF(call, struct replying);
    struct answer *leader = replying->answers, *end = replying->answers + replying->count;
    const struct answer *failed = NULL;
    for (; leader < end && !is_unsent(leader); leader++)
        failed = error_of(leader) ? leader->sent_by : failed;
    /* A review that failed may be left pending, and the next would publish it. So the rest share its failure. */
    for (struct answer *answer = leader; failed && answer < end; answer++)
        if (is_unsent(answer))
            answer->sent_by = failed;
    if (failed || leader == end)
        return then(resolve_threads);
    const char *commit = leader->first->placement->review_commit;
    struct buf *body = arena_buf(call->arena);
    json_open(body, '{');
    json_open_at(body, "comments", '[');
    for (struct answer *answer = leader; answer < end; answer++) {
        const struct placement *placement = answer->first->placement;
        if (is_unsent(answer) && str_is(str_of(placement->review_commit), commit)) {
            answer->sent_by = leader;
            add_comment(body, answer, placement->stored_line);
        }
    }
    json_close(body, ']');
    json_put_cstr(body, "event", "COMMENT");
    json_put_cstr(body, "commit_id", commit);
    json_close(body, '}');
    call_fetch(call, &(struct request){ENDPOINT_CREATE_REVIEW, .body = buf_str(body), .optional = true},
               &leader->posted);
    return then(post_next_review);
}

/* Any comment's id names its thread. */
static const struct note *first_of_thread(const struct notes *notes, int64_t id)
{
    for (size_t i = 0; i < notes->count; i++)
        if (notes->all[i]->kind == NOTE_INLINE && notes->all[i]->id == id)
            return notes->all[i]->root;
    return NULL;
}

static struct next find_threads(struct call *call)
{
    struct replying *replying = STATE_OF(call, struct replying);
    replying->answers = ARENA_ARRAY(call->arena, struct answer, json_count(arg(call, "replies")));
    json_each (asked, arg(call, "replies")) {
        const struct note *first = first_of_thread(&replying->notes, json_get_int(asked, "thread"));
        if (!first)
            return call_fail(call,
                             "Pull request %s has no thread %" PRId64 ". get_pull_request_context gives each "
                             "thread's id. Nothing was posted.",
                             arg_cstr(call, "index"), json_get_int(asked, "thread"));
        if (!json_get(asked, "body") && !json_get_bool(asked, "resolve"))
            return call_fail(call, "replies[%zu] needs a body, or resolve. Nothing was posted.", replying->count);
        replying->answers[replying->count++] = (struct answer){asked, first};
    }
    if (!forge_endpoint(call->forge, ENDPOINT_REPLY_TO_COMMENT) &&
        !forge_endpoint(call->forge, ENDPOINT_ADD_REVIEW_COMMENT)) {
        call_refuse_pending_comments(call, &replying->notes.reviews);
        return then(post_next_review);
    }
    call_fan_out(call, replying->count, FAN_OUT_WIDTH, post_reply, replying);
    return then(resolve_threads);
}

static struct next reply_to_threads(struct call *call)
{
    call_read_review_notes(call, arg_int(call, "index"), &CALL_STATE(call, struct replying)->notes);
    return then(find_threads);
}

static const struct param param_thread = {"thread", PARAM_INTEGER, "Its id, or that of any of its comments"};
static const struct param param_resolve = {"resolve", PARAM_BOOLEAN};
static const struct param param_replies = {"replies",
                                           PARAM_OBJECT,
                                           .list = true,
                                           .required = PARAMS(&param_thread),
                                           .optional = PARAMS(&param_body, &param_resolve),
                                           .local = true};

static const struct tool tools[] = {
    {
        .name = "reply_to_review_threads",
        .summary =
            "Answer a pull request's review threads, wherever their lines have moved, and resolve them where the "
            "forge can.",
        .keywords = "answer respond resolve conversation comment inline reviewer feedback",
        .effect = EFFECT_WRITE,
        .required = PARAMS(&param_index, &param_replies),
        .endpoint = ENDPOINT_CREATE_REVIEW,
        .lock = &reviews_lock,
        .start = reply_to_threads,
    },
};

const struct tool_group tools_review_replies = TOOL_GROUP("pulls", tools);
