#include "forge/checks.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "forge/endpoint.h"

enum { MAX_FAILING_SHOWN = 20, MAX_OTHERS_SHOWN = 10, MAX_NAME = 200, MAX_DESCRIPTION = 200, MAX_LINK = 500 };

static const char *const bucket_names[] = {"pass", "fail", "pending", "skipping", "cancel"};

void state_set(struct arena *arena, struct json *row, const char *word)
{
    bool finished = !words_contain(WORDS("queued", "waiting", "in_progress"), word);
    row_set(arena, row, "status", finished ? "completed" : word);
    if (finished)
        row_set(arena, row, "conclusion", word);
}

const char *state_word(const struct json *row)
{
    bool finished = str_is(json_get_str(row, "status"), "completed");
    const char *word = json_get_cstr(row, finished ? "conclusion" : "status");
    return word ? word : "unknown";
}

enum bucket state_bucket(const struct json *row)
{
    const char *word = state_word(row);
    if (!str_is(json_get_str(row, "status"), "completed") || strcmp(word, "stale") == 0)
        return BUCKET_PENDING;
    if (strcmp(word, "success") == 0)
        return BUCKET_PASS;
    if (words_contain(WORDS("skipped", "neutral"), word) || json_get_bool(row, "allow_failure"))
        return BUCKET_SKIPPING;
    return strcmp(word, "cancelled") == 0 ? BUCKET_CANCEL : BUCKET_FAIL;
}

void run_set_key(struct arena *arena, struct json *run)
{
    row_set(arena, run, "key",
            arena_printf(arena, "%s (%s) %s", json_get_str(run, "workflow").data, json_get_str(run, "event").data,
                         json_get_str(run, "head_branch").data));
}

bool run_needs_own_check(const struct json *run, const size_t jobs_in[BUCKET_COUNT])
{
    enum bucket own = state_bucket(run);
    return own != BUCKET_PASS && own != BUCKET_SKIPPING && jobs_in[own] == 0 &&
           (own == BUCKET_PENDING || jobs_in[BUCKET_FAIL] == 0);
}

struct json *check_for_job(struct arena *arena, const struct json *job)
{
    struct json *check = json_copy(arena, job);
    json_set(check, "job_id", json_new_int(arena, json_get_int(job, "id")));
    row_set(arena, check, "key", arena_printf(arena, "job_id %s", json_get_str(job, "id").data));
    return check;
}

struct json *check_for_run(struct arena *arena, const struct json *run)
{
    struct json *check = json_copy(arena, run);
    const char *job = json_get_cstr(run, "name");
    row_set(arena, check, "name",
            arena_printf(arena, "%s%s%s (%s)", json_get_str(run, "workflow").data, job ? " / " : "", job ? job : "",
                         json_get_str(run, "event").data));
    if (json_get(run, "id") && !json_get(run, "elsewhere"))
        json_set(check, "run_id", json_new_int(arena, json_get_int(run, "id")));
    return check;
}

bool check_links_to(const struct json *check, const struct json *run)
{
    struct str link = json_get_str(run, "html_url"), number = json_get_str(check, "page_run");
    return number.len > 0 && str_take_suffix(&link, number.data) && str_ends(link, "/actions/runs/");
}

void checks_add_masked_runs(struct arena *arena, struct json *checks, const struct json *runs)
{
    /* Until then nothing is green, and a job that waits to be run again is still listed as it last ended. */
    json_each (check, checks)
        if (state_bucket(check) == BUCKET_PENDING)
            return;
    struct json *posting = json_new(arena, JSON_ARRAY);
    json_each (run, runs) {
        struct json *row = json_copy(arena, run);
        /* Opening, pushing to and editing a pull request all post the same statuses. */
        if (str_starts(json_get_str(row, "event"), "pull_request"))
            row_set(arena, row, "event", "pull_request");
        if (!words_contain(WORDS("push", "pull_request", "release"), json_get_str(row, "event").data))
            continue;
        struct json *check = check_for_run(arena, row);
        json_set(check, "id", json_new_int(arena, -1 - (int64_t)posting->count));
        json_append(posting, check);
    }
    struct verdict newest = verdict_on(arena, posting);
    for (size_t i = 0; i < newest.count; i++) {
        size_t in[BUCKET_COUNT] = {0};
        json_each (check, checks)
            in[state_bucket(check)] += check_links_to(check, newest.checks[i]);
        if (run_needs_own_check(newest.checks[i], in))
            json_append(checks, json_copy(arena, newest.checks[i]));
    }
}

static const char *key_of(const struct json *check)
{
    const char *key = json_get_cstr(check, json_get(check, "key") ? "key" : "name");
    return key ? key : "";
}

static int by_key_then_newest(const void *left, const void *right)
{
    const struct json *a = *(const struct json *const *)left, *b = *(const struct json *const *)right;
    int order = strcmp(key_of(a), key_of(b));
    int64_t a_id = json_get_int(a, "id"), b_id = json_get_int(b, "id");
    return order ? order : (a_id < b_id) - (a_id > b_id);
}

struct verdict verdict_on(struct arena *arena, const struct json *checks)
{
    struct verdict verdict = {ARENA_ARRAY(arena, const struct json *, json_count(checks) + 1)};
    size_t count = 0;
    json_each (check, checks)
        verdict.checks[count++] = check;
    qsort((void *)verdict.checks, count, sizeof(const struct json *), by_key_then_newest);
    const struct json *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct json *check = verdict.checks[i];
        if (!previous || strcmp(key_of(previous), key_of(check)) != 0) {
            verdict.checks[verdict.count++] = check;
            verdict.in[state_bucket(check)]++;
        } else if (json_get_int(previous, "id") == json_get_int(check, "id")) {
            verdict.incomplete = true;
        }
        previous = check;
    }
    return verdict;
}

const char *verdict_conclusion(const struct verdict *verdict)
{
    return verdict->count == 0          ? "no_checks"
           : verdict->in[BUCKET_FAIL]   ? "failure"
           : !verdict_is_final(verdict) ? "pending"
           : verdict->in[BUCKET_CANCEL] ? "cancelled"
                                        : "success";
}

bool verdict_is_final(const struct verdict *verdict)
{
    return verdict->count > 0 && verdict->in[BUCKET_PENDING] == 0 && !verdict->incomplete;
}

uint64_t verdict_digest(const struct verdict *verdict)
{
    enum { MULTIPLIER = 1000003 };
    uint64_t digest = 0;
    for (size_t i = 0; i < verdict->count; i++) {
        const struct json *check = verdict->checks[i];
        enum bucket bucket = state_bucket(check);
        for (const char *at = key_of(check); *at; at++)
            digest = digest * MULTIPLIER + (unsigned char)*at;
        digest = digest * MULTIPLIER + bucket + 1;
        digest = digest * MULTIPLIER + (bucket == BUCKET_PENDING ? 0 : (uint64_t)json_get_int(check, "id"));
    }
    return digest;
}

int64_t verdict_changed_at(const struct verdict *verdict)
{
    int64_t latest = 0, seconds;
    for (size_t i = 0; i < verdict->count; i++) {
        if (!timestamp_parse(json_get_str(verdict->checks[i], "completed_at"), &seconds))
            return INT64_MAX;
        latest = MAX(latest, seconds);
    }
    return latest;
}

static void add_check(struct buf *out, const struct json *check, enum bucket bucket)
{
    struct str name = utf8_head(json_get_str(check, "name"), MAX_NAME), link = json_get_str(check, "html_url");
    if (bucket == BUCKET_PENDING) {
        json_add_str(out, name);
        return;
    }
    json_open(out, '{');
    json_put_str(out, "name", name);
    if (!words_contain(WORDS("failure", "cancelled"), state_word(check)))
        json_put_str(out, "conclusion", utf8_head(str_of(state_word(check)), MAX_NAME));
    json_put_str(out, "description", utf8_head(json_get_str(check, "description"), MAX_DESCRIPTION));
    json_put(out, "job_id", json_get(check, "job_id"));
    json_put(out, "run_id", json_get(check, "run_id"));
    json_put_str(out, "url", link.len <= MAX_LINK ? link : STR(""));
    json_close(out, '}');
}

static size_t add_bucket(struct buf *out, const struct verdict *verdict, enum bucket bucket, const char *key)
{
    size_t shown = MIN(verdict->in[bucket], bucket == BUCKET_FAIL ? MAX_FAILING_SHOWN : MAX_OTHERS_SHOWN);
    if (shown == 0)
        return 0;
    json_open_at(out, key, '[');
    for (size_t i = 0, left = shown; left > 0; i++) {
        if (state_bucket(verdict->checks[i]) == bucket) {
            add_check(out, verdict->checks[i], bucket);
            left--;
        }
    }
    json_close(out, ']');
    return verdict->in[bucket] - shown;
}

void verdict_add(struct buf *out, const struct verdict *verdict, bool terminal)
{
    json_put_cstr(out, "conclusion", verdict_conclusion(verdict));
    json_put_bool(out, "terminal", terminal);
    json_open_at(out, "counts", '{');
    json_put_size(out, "total", verdict->count);
    for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
        if (verdict->in[bucket])
            json_put_size(out, bucket_names[bucket], verdict->in[bucket]);
    json_close(out, '}');
    size_t unlisted = add_bucket(out, verdict, BUCKET_FAIL, "failing");
    unlisted += add_bucket(out, verdict, BUCKET_CANCEL, "cancelled");
    unlisted += add_bucket(out, verdict, BUCKET_PENDING, "pending");
    if (unlisted)
        json_put_size(out, "not_listed", unlisted);
}
