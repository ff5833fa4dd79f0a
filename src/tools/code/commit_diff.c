#include "base/json_write.h"
#include "base/utf8.h"
#include "engine/reply.h"
#include "ops/refs.h"
#include "ops/windows.h"
#include "tools/catalog.h"
#include "tools/code/commit_summary.h"

/* Of a message that shares its reply with a diff. */
enum { MAX_MESSAGE_BYTES = 2000 };

struct commit {
    struct response response;
    const char *sha;
    struct diff_window *window;
};

static bool continues_diff(const struct call *call)
{
    return arg(call, param_diff_offset.name) || call->cursor.fingerprint || call->cursor.generated;
}

static struct next answer_with_diff(struct call *call)
{
    const struct commit *commit = STATE_OF(call, struct commit);
    const char *sha = json_get_cstr(commit->response.json, "sha");
    if (!is_full_sha(str_of(sha)))
        return call_fail(call, "The forge's reply does not name a commit.");
    struct buf *out = reply_open(call);
    struct json *message = json_get(commit->response.json, "message");
    bool is_long = json_text(message).len > MAX_MESSAGE_BYTES;
    if (is_long)
        message->text = utf8_head_lines(message->text, MAX_MESSAGE_BYTES);
    json_add_members(out, commit->response.json);
    json_put_cstr(out, "message_cut", is_long ? "Call without diff for all of it." : NULL);
    return reply_diff(call, commit->window, pin_argument(call, "sha", sha));
}

static struct next read_commit_and_diff(struct call *call)
{
    struct commit *commit = STATE_OF(call, struct commit);
    field_set fields = view_fields_with(tool_view(call->tool), FIELD_ID | (continues_diff(call) ? 0 : FIELD_BRIEF));
    call_fetch(call, &(struct request){ENDPOINT_COMMIT_HEADER, VARS({"sha", commit->sha}), .fields = fields},
               &commit->response);
    /* The diff is read beside the message, and leaves room for it. */
    commit->window = call_diff_window_beside(call, 2 * MAX_MESSAGE_BYTES);
    call_fetch(call,
               &(struct request){ENDPOINT_COMMIT_DIFF, VARS({"sha", commit->sha}), .sink = &diff_window_sink,
                                 .context = commit->window},
               NULL);
    return then(answer_with_diff);
}

static struct next pass_on_failure(struct call *call)
{
    const struct outcome *outcome = &STATE_OF(call, struct commit)->response.outcome;
    return outcome->error ? call_fail_with(call, outcome) : done();
}

/* Without a diff, a name is resolved while the commit is read, and if both fail, the resolution's error says more. A
 * diff has to wait for the SHA. */
static struct next get_commit(struct call *call)
{
    struct commit *commit = CALL_STATE(call, struct commit);
    commit->sha = ref_commit(call, "sha") ? ref_commit(call, "sha") : arg_cstr(call, "sha");
    if (!is_full_sha(str_of(commit->sha)))
        call_resolve_ref(call, commit->sha, &commit->sha);
    if (arg_bool(call, "diff") || arg(call, param_paths.name) || continues_diff(call))
        return then(read_commit_and_diff);
    call_reply_commit(call, &commit->response.outcome);
    return then(pass_on_failure);
}

static struct next prepare_commit(struct call *call)
{
    return ref_is_plain(STATE_OF(call, struct preparation)->value->text) ? done() : prepare_ref(call);
}

static const struct param param_commit = {"sha", .description = "Commit, branch or tag", .prepare = prepare_commit};

static const struct tool tools[] = {
    {
        .name = "get_commit",
        .summary = "Read a commit and the files it changed; with diff or paths, its patch.",
        .keywords = "sha details patch hash",
        .listed = true,
        .required = PARAMS(&param_commit),
        .optional = PARAMS(&param_with_diff, DIFF_WINDOW_PARAMS, &param_max_bytes),
        .endpoint = ENDPOINT_COMMIT,
        .start = get_commit,
    },
};

const struct tool_group tools_commit_diff = TOOL_GROUP("code", tools);
