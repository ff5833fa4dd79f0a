/* Lists and reads pull requests. A list takes these steps:
 *
 *  read the labels --> list, filtering here what the forge cannot --> read what each row lacks or has wrong --> answer
 */
#include "base/json_write.h"
#include "base/timestamp.h"
#include "engine/fan_out.h"
#include "engine/flavour.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "forge/quirks.h"
#include "ops/branches.h"
#include "ops/merge_state.h"
#include "ops/names.h"
#include "ops/params.h"
#include "tools/catalog.h"

/* A filter that is applied here reads at most this many of the forge's pages. */
enum { MAX_FILTERED_PAGES = 20 };

/* Writes those members of a pull request's row that are among the fields. */
static void add_fields(struct buf *out, const struct json *pull, field_set fields)
{
    row_put_fields(out, pull, ENDPOINT_PULL, fields);
    json_put_flag(out, "agit", json_get_bool(pull, "agit"));
}

struct listed_pull {
    struct json *row;
    const char *head;
    struct rows reviews;
    struct response details;
};

struct pull_list {
    struct names labels;
    bool is_by_update, has_passed_since;
    field_set fields;
    struct rows rows;
    struct listed_pull *pulls;
    struct response base; /* read only to explain an empty list */
};

static bool is_recent(struct call *call, struct pull_list *list, const struct json *pull)
{
    int64_t since, updated;
    bool is_older = timestamp_parse(arg_str(call, "since"), &since) &&
                    timestamp_parse(json_get_str(pull, "updated_at"), &updated) && updated < since;
    list->has_passed_since |= is_older && list->is_by_update;
    return !is_older;
}

static bool passes_filters(struct call *call, void *context, const struct json *pull)
{
    struct str poster = arg_str(call, "poster"), user = json_get_str(pull, "user");
    /* A user name cannot hold brackets, so GitHub's apps are asked for without theirs. */
    str_take_suffix(&user, "[bot]");
    return is_recent(call, context, pull) && has_every_label(call, NULL, pull) &&
           (poster.len == 0 || str_equal_nocase(user, poster)) &&
           (!arg(call, "base") || str_equal(json_get_str(pull, "base"), arg_str(call, "base"))) &&
           (!arg(call, "milestone") || str_equal(json_get_str(pull, "milestone"), arg_str(call, "milestone"))) &&
           (arg_is(call, "state", "all") || arg_is(call, "state", json_get_str(pull, "state").data) ||
            arg_is(call, "state", pull_state(pull)));
}

/* Given several ids, the forge lists a pull request once for each that it has, so it is given one at most. Returns
 * whether that is the whole filter. */
static bool send_one_label(struct call *call, struct names *known, struct json *labels)
{
    struct json *sent = json_new(call->arena, JSON_NULL);
    names_split(call, known, labels);
    labels_assume(call, known, labels);
    json_each (item, labels) {
        const struct json *found = names_matching(call, known, item->text);
        item->text = json_get_str(json_first(found), "name");
        if (json_count(found) == 1 && json_get(found->first, "id"))
            sent = json_copy(call->arena, json_get(found->first, "id"));
    }
    json_set(call->wire, "labels", sent);
    return labels->count == 1 && sent->type != JSON_NULL;
}

static bool shows_any(const struct pull_list *list, const char *const *names)
{
    return list->fields & fields_named(ENDPOINT_PULLS, names);
}

static struct next answer_list(struct call *call)
{
    struct pull_list *list = STATE_OF(call, struct pull_list);
    struct buf *text = list->rows.text;
    text->len = 0;
    for (size_t i = 0; i < json_count(list->rows.json); i++) {
        struct listed_pull *pull = &list->pulls[i];
        json_each (member, pull->details.json)
            json_set(pull->row, member->key.data, json_copy(call->arena, member));
        pull_apply_reviews(call->arena, pull->row, &pull->reviews);
        pull_show_agit(call->arena, pull->row);
        if (pull->head)
            pull_row_set_head(call->arena, pull->row, pull->head);
        json_open(text, '{');
        add_fields(text, pull->row, list->fields);
        json_close(text, '}');
        buf_add_char(text, '\n');
    }
    reply_open(call);
    reply_page(call, &list->rows);
    const char *doubt = list->rows.count == 0 ? labels_doubt(call, &list->labels) : NULL;
    if (doubt)
        reply_add_remark(call, "unknown_label", doubt);
    if (list->base.outcome.status == HTTP_STATUS_NOT_FOUND)
        reply_add_remark(call, "note", "The repository has no branch of the name in \"base\".");
    return done();
}

/* Gitea's list leaves out who merged a pull request, and its size. These are the chosen ones that the row lacks. */
static field_set omitted_fields(const struct pull_list *list, const struct json *row)
{
    field_set omitted = 0;
    if (json_get_bool(row, "merged") && !json_get(row, "merged_by"))
        omitted |= fields_named(ENDPOINT_PULLS, WORDS("merged_by"));
    if (!json_get(row, "changed_files") && !json_get(row, "additions") && !json_get(row, "deletions"))
        omitted |= fields_named(ENDPOINT_PULLS, WORDS("additions", "deletions", "changed_files"));
    return omitted & list->fields;
}

static void read_true_fields(struct call *worker, void *context, size_t index)
{
    const struct pull_list *list = context;
    struct listed_pull *pull = &list->pulls[index];
    field_set omitted = omitted_fields(list, pull->row);
    if (omitted)
        call_fetch(
            worker,
            &(struct request){ENDPOINT_PULL, VARS({"index", json_get_cstr(pull->row, "number")}), .fields = omitted},
            &pull->details);
    if (shows_any(list, WORDS("head_sha", "additions", "deletions", "changed_files")))
        call_read_pull_head(worker, pull->row, &pull->head);
    if (shows_any(list, WORDS("requested_reviewers", "review_comments")))
        call_read_reviews(worker, json_get_int(pull->row, "number"), false, &pull->reviews);
}

static struct next correct_rows(struct call *call)
{
    struct pull_list *list = STATE_OF(call, struct pull_list);
    /* Gitea and Forgejo answer 404 for a repository without commits. */
    if (list->rows.outcome.cause == CAUSE_EMPTY_REPOSITORY)
        list->rows.total = 0;
    else if (list->rows.outcome.error)
        return call_fail_with(call, &list->rows.outcome);
    if (list->rows.count == 0 && arg(call, "base") && forge_endpoint(call->forge, ENDPOINT_BRANCH))
        call_fetch(call,
                   &(struct request){ENDPOINT_BRANCH, VARS({"branch", arg_cstr(call, "base")}), .optional = true,
                                     .tolerate = HTTP_STATUS_NOT_FOUND},
                   &list->base);
    size_t count = 0;
    list->pulls = ARENA_ARRAY(call->arena, struct listed_pull, json_count(list->rows.json) + 1);
    json_each (row, list->rows.json)
        list->pulls[count++].row = row;
    call_fan_out(call, count, FAN_OUT_WIDTH, read_true_fields, list);
    return then(answer_list);
}

static bool must_filter(struct call *call, struct pull_list *list)
{
    struct json *labels = arg(call, "labels");
    bool filters = arg_is(call, "state", forge_has_quirk(call->forge, QUIRK_CLOSED_OMITS_MERGED) ? "closed" : "merged");
    filters |= labels && !send_one_label(call, &list->labels, labels);
    filters |= arg(call, "poster") && forge_has_quirk(call->forge, QUIRK_IGNORES_POSTER);
    if (forge_has_quirk(call->forge, QUIRK_FEW_PULL_FILTERS)) {
        filters |= labels || arg(call, "milestone") || arg(call, "poster");
        json_set(call->wire, "labels", json_new(call->arena, JSON_NULL));
        json_set(call->wire, "milestone", json_new(call->arena, JSON_NULL));
    }
    return filters || arg(call, "base") || arg(call, "since");
}

static struct next list_filtered(struct call *call)
{
    struct pull_list *list = STATE_OF(call, struct pull_list);
    if (arg_is(call, "sort", "recentclose") && forge_has_quirk(call->forge, QUIRK_CANNOT_SORT_BY_CLOSING))
        return call_fail(call, "Sorting by \"recentclose\" needs Gitea 1.25 or Forgejo 12. Choose recentupdate.");
    /* In this order, the reading can stop at the first row that is too old. */
    list->is_by_update = arg(call, "since") && (!arg(call, "sort") || arg_is(call, "sort", "recentupdate"));
    if (list->is_by_update)
        row_set(call->arena, call->wire, "sort", "recentupdate");
    struct listing listing = rest_listing(call);
    list->fields = listing.request.fields;
    listing.request.fields |= fields_named(ENDPOINT_PULLS, WORDS("state", "merged"));
    if (shows_any(list, WORDS("head")))
        listing.request.fields |= fields_named(ENDPOINT_PULLS, WORDS("head_ref"));
    listing.request.optional = true;
    if (arg(call, "base") && forge_endpoint(call->forge, ENDPOINT_PULLS_OF_BASE))
        listing.request.endpoint = ENDPOINT_PULLS_OF_BASE;
    if (must_filter(call, list)) {
        listing.filter = (struct row_filter){
            passes_filters, list,
            fields_named(ENDPOINT_PULLS, WORDS("merged", "labels", "user", "milestone", "base", "updated_at"))};
        listing.max_pages = MAX_FILTERED_PAGES;
        listing.has_enough = &list->has_passed_since;
    }
    if (!call->outcome.error)
        call_list(call, &listing, &list->rows);
    return then(correct_rows);
}

static struct next list_pulls(struct call *call)
{
    struct pull_list *list = CALL_STATE(call, struct pull_list);
    if (arg(call, "labels"))
        call_read_labels(call, &list->labels);
    if (arg(call, "poster") || arg(call, "base") || arg_is(call, "sort", "recentclose"))
        call_learn_flavour(call);
    return then(list_filtered);
}

struct pull_reading {
    struct response pull;
    const char *head;
    struct rows reviews;
    struct merge_state merge;
};

static struct next answer_pull(struct call *call)
{
    struct pull_reading *reading = STATE_OF(call, struct pull_reading);
    struct buf *out = reply_open(call);
    merge_state_judge(call->arena, &reading->merge, &reading->reviews);
    pull_apply_reviews(call->arena, reading->pull.json, &reading->reviews);
    pull_row_set_head(call->arena, reading->pull.json, reading->head);
    pull_show_agit(call->arena, reading->pull.json);
    add_fields(out, reading->pull.json, rest_request(call).fields);
    merge_state_add(out, &reading->merge);
    json_put_cstr(out, "reviews_error", reading->reviews.outcome.error);
    return reply_close(call);
}

static struct next read_merge_facts(struct call *call)
{
    struct pull_reading *reading = STATE_OF(call, struct pull_reading);
    call_read_pull_head(call, reading->pull.json, &reading->head);
    call_read_merge_facts(call, reading->pull.json, false, &reading->merge);
    return done();
}

static struct next read_row(struct call *call)
{
    call_read_pull(call, arg_int(call, "index"), &STATE_OF(call, struct pull_reading)->pull);
    return then(read_merge_facts);
}

static struct next get_pull(struct call *call)
{
    struct pull_reading *reading = CALL_STATE(call, struct pull_reading);
    call_spawn(call, read_row, reading, NULL);
    call_read_reviews(call, arg_int(call, "index"), true, &reading->reviews);
    return then(answer_pull);
}

static const struct param param_pull_state = {"state", .description = "Default open",
                                              .choices = WORDS("open", "closed", "merged", "all"),
                                              .fallback = "\"open\""};
static const struct param param_sort = {"sort", .choices = WORDS("oldest", "recentupdate", "recentclose", "leastupdate",
                                                                 "mostcomment", "leastcomment", "priority")};
static const struct param param_label_filter = {"labels", .list = true, .numbered = true};
static const struct param param_milestone_filter = {"milestone", .numbered = true, .prepare = prepare_milestone_ids};
static const struct param param_poster = {"poster", .description = "Username or me", .check = check_user_name,
                                          .prepare = prepare_me};
static const struct param param_base_filter = {"base", .check = check_branch_name, .local = true};
static const struct param param_updated_since = {"since", PARAM_TIME, "Updated since", .local = true};

static const struct tool tools[] = {
    {
        .name = "list_pull_requests",
        .summary = "List pull requests, newest first, without bodies.",
        .keywords = "open merged",
        .listed = true,
        .optional = PARAMS(&param_pull_state, &param_sort, &param_milestone_filter, &param_label_filter, &param_poster,
                           &param_base_filter, &param_updated_since),
        .endpoint = ENDPOINT_PULLS,
        .start = list_pulls,
    },
    {
        .name = "get_pull_request",
        .summary = "Read one pull request: body, branches, head_sha, and what blocks its merge.",
        .keywords = "mergeable blockers blocked ready why merge conflicts details",
        .listed = true,
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_PULL,
        .start = get_pull,
    },
    {
        .name = "get_pull_request_files",
        .summary = "List the files that a pull request changes, with counts of added and deleted lines.",
        .keywords = "changed touched modified",
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_PULL_FILES,
    },
    {
        .name = "list_pull_request_commits",
        .summary = "List a pull request's commits, newest first.",
        .keywords = "included history",
        .required = PARAMS(&param_index),
        .endpoint = ENDPOINT_PULL_COMMITS,
    },
};

const struct tool_group tools_pulls = TOOL_GROUP("pulls", tools);
