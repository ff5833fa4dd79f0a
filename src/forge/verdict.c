#include "forge/verdict.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "text/lines.h"
#include "text/protection_glob.h"

enum { MAX_FAILING_SHOWN = 20, MAX_OTHERS_SHOWN = 10, MAX_NAME = 200, MAX_DESCRIPTION = 200, MAX_LINK = 500 };

static const char *const bucket_names[] = {"pass", "fail", "pending", "skipping", "cancel"};

void evidence_add(struct arena *arena, struct json **list, const char *text)
{
    if (!*list)
        *list = json_new(arena, JSON_ARRAY);
    json_each (item, *list)
        if (str_is(item->text, text))
            return;
    json_append(*list, json_new_str(arena, str_of(text)));
}

static const char *const *words_or_null(struct arena *arena, const struct json *list)
{
    return list ? json_words(arena, list) : NULL;
}

/* Finds what is missing and what blocks a merge. A check that is allowed to fail counts as skipped, unless it is
 * required. */
static void apply_required(struct arena *arena, const struct evidence *evidence, struct check **checks,
                           struct verdict *verdict)
{
    struct json *missing = NULL, *blocking = json_new(arena, JSON_ARRAY);
    bool *is_required = ARENA_ARRAY(arena, bool, verdict->count + 1);
    json_each (required, evidence->required) {
        const struct protection_glob *glob =
            evidence->required_are_patterns ? protection_glob_of_check(arena, required->text.data) : NULL;
        bool has_reported = false;
        for (size_t i = 0; i < verdict->count; i++) {
            struct str context = str_of(checks[i]->context);
            if (context.len > 0 && (glob ? protection_glob_matches(glob, context) : str_equal(required->text, context)))
                has_reported = is_required[i] = true;
        }
        if (!has_reported) {
            evidence_add(arena, &missing, required->text.data);
            json_append(blocking, json_copy(arena, required));
        }
    }
    for (size_t i = 0; i < verdict->count; i++) {
        enum bucket *bucket = &checks[i]->state.bucket;
        if (checks[i]->may_fail && !is_required[i] && *bucket != BUCKET_PASS && *bucket != BUCKET_PENDING)
            *bucket = BUCKET_SKIPPING;
        if (is_required[i] && *bucket != BUCKET_PASS && *bucket != BUCKET_SKIPPING)
            json_append(blocking, json_new_str(arena, str_of(checks[i]->name)));
    }
    verdict->missing = words_or_null(arena, missing);
    verdict->blocking = json_words(arena, blocking);
}

static int by_series(const struct check *a, const struct check *b)
{
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->series, b->series);
}

static int by_series_then_newest(const void *left, const void *right)
{
    const struct check *a = *(const struct check *const *)left, *b = *(const struct check *const *)right;
    int order = by_series(a, b);
    return order ? order : COMPARE(b->id, a->id);
}

static struct check **sorted(struct arena *arena, const struct check_list *list)
{
    struct check **checks = ARENA_ARRAY(arena, struct check *, list->count + 1);
    for (size_t i = 0; i < list->count; i++)
        checks[i] = &list->items[i];
    qsort((void *)checks, list->count, sizeof(struct check *), by_series_then_newest);
    return checks;
}

bool checks_have_duplicate(struct arena *arena, const struct check_list *checks)
{
    struct check **order = sorted(arena, checks);
    for (size_t i = 1; i < checks->count; i++)
        if (by_series_then_newest((const void *)&order[i - 1], (const void *)&order[i]) == 0)
            return true;
    return false;
}

struct verdict verdict_on(struct arena *arena, const struct evidence *evidence)
{
    struct check **checks = sorted(arena, &evidence->checks);
    struct verdict verdict = {(const struct check **)checks, .unread = words_or_null(arena, evidence->unread),
                              .limited = words_or_null(arena, evidence->limited), .incomplete = evidence->is_torn};
    for (size_t i = 0; i < evidence->checks.count; i++)
        if (verdict.count == 0 || by_series(checks[verdict.count - 1], checks[i]) != 0)
            checks[verdict.count++] = checks[i];
    apply_required(arena, evidence, checks, &verdict);
    for (size_t i = 0; i < verdict.count; i++)
        verdict.in[checks[i]->state.bucket]++;
    run_each (run, &evidence->runs)
        verdict.needs_approval |= !run->is_replaced && json_get_bool(run->row, "needs_approval");
    return verdict;
}

const char *verdict_conclusion(const struct verdict *verdict)
{
    if (verdict->count == 0 && !verdict->missing)
        return verdict->unread ? "unknown" : "no_checks";
    return verdict->in[BUCKET_FAIL]     ? "failure"
           : !verdict_is_final(verdict) ? "pending"
           : verdict->in[BUCKET_CANCEL] ? "cancelled"
           : verdict->unread            ? "unknown"
                                        : "success";
}

bool verdict_is_final(const struct verdict *verdict)
{
    return verdict->count > 0 && verdict->in[BUCKET_PENDING] == 0 && !verdict->missing && !verdict->incomplete;
}

uint64_t verdict_digest(const struct verdict *verdict)
{
    enum { MULTIPLIER = 1000003 };
    uint64_t digest = 0;
    for (size_t i = 0; i < verdict->count; i++) {
        const struct check *check = verdict->checks[i];
        digest = digest * MULTIPLIER + hash_text(str_of(check->name));
        digest = digest * MULTIPLIER + check->state.bucket + 1;
        digest = digest * MULTIPLIER + (check->state.bucket == BUCKET_PENDING ? 0 : (uint64_t)check->id);
    }
    return digest;
}

int64_t verdict_changed_at(const struct verdict *verdict)
{
    int64_t latest = 0, seconds;
    for (size_t i = 0; i < verdict->count; i++) {
        if (!timestamp_parse(str_of(verdict->checks[i]->completed_at), &seconds))
            return INT64_MAX;
        latest = MAX(latest, seconds);
    }
    return latest;
}

static void add_check(struct buf *out, const struct check *check)
{
    struct str name = utf8_head(str_of(check->name), MAX_NAME);
    if (check->state.bucket == BUCKET_PENDING) {
        json_add_str(out, name);
        return;
    }
    json_open(out, '{');
    json_put_str(out, "name", name);
    if (!words_contain(WORDS("failure", "cancelled"), check->state.word))
        json_put_str(out, "conclusion", utf8_head(str_of(check->state.word), MAX_NAME));
    json_put_str(out, "description", utf8_head(str_of(check->description), MAX_DESCRIPTION));
    if (check->job_id)
        json_put_int(out, "job_id", check->job_id);
    if (check->run_id)
        json_put_int(out, "run_id", check->run_id);
    json_put_cstr(out, "url", strlen(check->url) <= MAX_LINK ? check->url : NULL);
    json_close(out, '}');
}

/* Returns how many it left out. */
static size_t add_bucket(struct buf *out, const struct verdict *verdict, enum bucket bucket, const char *key)
{
    size_t shown = MIN(verdict->in[bucket], bucket == BUCKET_FAIL ? MAX_FAILING_SHOWN : MAX_OTHERS_SHOWN);
    if (shown == 0)
        return 0;
    json_open_at(out, key, '[');
    for (size_t i = 0, left = shown; left > 0; i++) {
        if (verdict->checks[i]->state.bucket == bucket) {
            add_check(out, verdict->checks[i]);
            left--;
        }
    }
    json_close(out, ']');
    return verdict->in[bucket] - shown;
}

void verdict_add_gaps(struct buf *out, const struct verdict *verdict)
{
    if (verdict->missing) {
        json_open_at(out, "missing", '[');
        for (size_t i = 0; verdict->missing[i] && i < MAX_FAILING_SHOWN; i++)
            json_add_str(out, utf8_head(str_of(verdict->missing[i]), MAX_NAME));
        json_close(out, ']');
    }
    if (verdict->needs_approval)
        json_put_cstr(out, "needs_approval",
                      "A run will not start until a maintainer approves it on the forge's web page.");
    if (verdict->unread)
        json_put_words(out, "unread", verdict->unread);
    struct buf limited = {0};
    for (const char *const *sentence = verdict->limited; sentence && *sentence; sentence++)
        buf_join(&limited, " ", str_of(*sentence));
    json_put_str(out, "limited", buf_str(&limited));
    buf_free(&limited);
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
    size_t missing = words_count(verdict->missing);
    size_t unlisted = missing - MIN(missing, MAX_FAILING_SHOWN) + add_bucket(out, verdict, BUCKET_FAIL, "failing");
    unlisted += add_bucket(out, verdict, BUCKET_CANCEL, "cancelled");
    unlisted += add_bucket(out, verdict, BUCKET_PENDING, "pending");
    verdict_add_gaps(out, verdict);
    if (unlisted)
        json_put_size(out, "not_listed", unlisted);
}
