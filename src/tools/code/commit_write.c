/*  send --> accepted --> open the pull request --> end
 *   ^  +--> refused --+--> (a new branch) look for a name that clashes --> fail
 *   |                 +--> read the branch and the entries again --+--> fail
 *   +----- the branch has moved and the entries have not: pause ---+ */
#include "tools/code/commit_write.h"

#include "base/json_write.h"
#include "base/suggest.h"
#include "crypto/crypto.h"
#include "engine/lock.h"
#include "ops/branches.h"
#include "ops/refs.h"

enum { MAX_ATTEMPTS = 10, PAUSE_STEP_MS = 50 };

static struct next send_commit(struct call *call);

static struct next fail_as_refused(struct call *call)
{
    const struct outcome *outcome = &STATE_OF(call, struct commit_write)->written.outcome;
    return outcome->status == HTTP_STATUS_FORBIDDEN
               ? call_fail(call, "%s If the branch is protected, commit to a new_branch.", outcome->error)
               : call_fail_with(call, outcome);
}

/* Had our commit landed after all, it would have changed an entry. So with all of them as they were, it did not. */
static struct next judge_race(struct call *call)
{
    struct commit_write *write = STATE_OF(call, struct commit_write);
    if (write->recheck.error || strcmp(write->head_now, write->target->head) == 0)
        return then(fail_as_refused);
    for (size_t i = 0; i < write->entry_count; i++)
        if (!tree_entries_equal(&write->entries[i], &write->entries_now[i]))
            return call_fail(
                call,
                "%s %s has changed on the branch meanwhile. Read it again, and redo the change if it is still needed.",
                write->written.outcome.error, quoted(call->arena, write->entries[i].path));
    if (write->attempts == MAX_ATTEMPTS)
        return call_fail(call, "Other commits reached the branch first, %d times over. Try again. Nothing was changed.",
                         MAX_ATTEMPTS);
    uint16_t chance;
    crypto_random(&chance, sizeof chance);
    write->target->head = write->head_now;
    call_sleep(call, (uint64_t)(chance % (write->attempts * PAUSE_STEP_MS)));
    return then(send_commit);
}

static struct next read_again(struct call *call)
{
    struct commit_write *write = STATE_OF(call, struct commit_write);
    write->entries_now = ARENA_ARRAY(call->arena, struct tree_entry, write->entry_count);
    for (size_t i = 0; i < write->entry_count; i++)
        write->entries_now[i].path = write->entries[i].path;
    call_resolve_ref(call, write->target->ref, &write->head_now);
    call_find_entries(call, write->target->ref, write->entries_now, write->entry_count);
    return done();
}

/* The forge pushes the commit from a clone of its own. When that push loses a race, it answers with a blank 500, or
 * with 403 as for a hook's refusal. A gateway's 502 or 504 is not among these: the commit could still land. */
static bool may_have_lost_race(const struct outcome *outcome)
{
    return outcome->status == HTTP_STATUS_INTERNAL_SERVER_ERROR || outcome->status == HTTP_STATUS_FORBIDDEN ||
           outcome->status == HTTP_STATUS_CONFLICT;
}

static struct next check_written(struct call *call)
{
    struct commit_write *write = STATE_OF(call, struct commit_write);
    struct commit_target *target = write->target;
    const struct outcome *outcome = &write->written.outcome;
    if (!outcome->error) {
        buf_free(write->body);
        lock_release(target->lock);
        if (target->pull.title.len > 0)
            call_open_pull(call, &target->pull);
        return done();
    }
    if (outcome->cause == CAUSE_STALE_FILE)
        return call_fail(call,
                         "A file has changed: another commit arrived while this one was being made. Read it again, "
                         "and redo the change. Nothing was changed.");
    if (!may_have_lost_race(outcome) || !target->head)
        return call_fail_with(call, outcome);
    if (!target->new_branch) {
        call_spawn(call, read_again, write, &write->recheck);
        return then(judge_race);
    }
    return fail_new_branch(call, target->new_branch, outcome);
}

static struct next send_commit(struct call *call)
{
    struct commit_write *write = STATE_OF(call, struct commit_write);
    write->attempts++;
    call_fetch(call, &(struct request){write->endpoint, .body = buf_str(write->body), .optional = true},
               &write->written);
    return then(check_written);
}

void call_write_commit(struct call *call, struct commit_write *write)
{
    json_put_cstr(write->body, "branch", write->target->branch);
    json_put_cstr(write->body, "new_branch", write->target->new_branch);
    json_close(write->body, '}');
    call_spawn(call, send_commit, write, NULL);
}

void commit_write_add(struct buf *out, const struct commit_write *write)
{
    json_put(out, "commit", json_get(write->written.json, "commit"));
    json_put_cstr(out, "branch", target_branch(write->target));
    if (write->target->pull.title.len > 0)
        new_pull_add(out, &write->target->pull);
}
