/* Reactions to issues and comments, and subscriptions. */
#include <ctype.h>

#include "base/json_write.h"
#include "engine/reply.h"
#include "engine/rest.h"
#include "ops/params.h"
#include "ops/users.h"
#include "tools/catalog.h"

/* The forge knows a reaction only by its name, in lower case, and reports success for removing any other. */
static const char *check_reaction(struct arena *arena, struct str *text)
{
    static const char *const names[][2] = {{"thumbs_up", "+1"},
                                           {"thumbs_down", "-1"},
                                           {"👍", "+1"},
                                           {"thumbsup", "+1"},
                                           {"1", "+1"},
                                           {"👎", "-1"},
                                           {"thumbsdown", "-1"},
                                           {"😄", "laugh"},
                                           {"smile", "laugh"},
                                           {"🎉", "hooray"},
                                           {"tada", "hooray"},
                                           {"😕", "confused"},
                                           {"❤️", "heart"},
                                           {"❤", "heart"},
                                           {"🚀", "rocket"},
                                           {"👀", "eyes"},
                                           {0}};
    if (str_take_prefix(text, ":"))
        str_take_suffix(text, ":");
    struct buf *name = arena_buf(arena);
    for (size_t i = 0; i < text->len; i++)
        buf_add_char(name, (char)(text->data[i] == ' ' ? '_' : tolower((unsigned char)text->data[i])));
    *text = str_of(word_translated(names, buf_cstr(name)));
    return text->len > 0 && str_is_word(*text, "+-_") ? NULL : "the name of a reaction, such as +1, heart or eyes";
}

/* The endpoint for the comment that the call names, or else for its issue. Fails the call if it names neither. */
static enum endpoint_id choose(struct call *call, enum endpoint_id of_comment)
{
    if (!arg(call, "index") && !arg(call, "comment_id"))
        call_fail(call, "%s needs \"index\", or \"comment_id\" for a comment.", call->tool->name);
    return arg(call, "comment_id") ? of_comment : call->tool->endpoint;
}

static struct next list_reactions(struct call *call)
{
    struct listing listing = rest_listing(call);
    listing.request.endpoint = choose(call, ENDPOINT_COMMENT_REACTIONS);
    return call->outcome.error ? done() : rest_list(call, &listing);
}

static struct next change_reaction(struct call *call)
{
    bool is_adding = call->tool->endpoint == ENDPOINT_ADD_REACTION;
    struct request request = rest_request(call);
    request.endpoint = choose(call, is_adding ? ENDPOINT_ADD_COMMENT_REACTION : ENDPOINT_REMOVE_COMMENT_REACTION);
    return call->outcome.error ? done() : rest_send(call, &request);
}

struct subscription {
    const char *own_name;
};

static struct next answer_subscription(struct call *call)
{
    struct buf *out = reply_open(call);
    json_put(out, "number", arg(call, "index"));
    json_put(out, "subscribed", arg(call, "subscribed"));
    return reply_close(call);
}

static struct next send_subscription(struct call *call)
{
    enum endpoint_id on = arg(call, "index") ? ENDPOINT_SUBSCRIBE : ENDPOINT_WATCH;
    enum endpoint_id off = arg(call, "index") ? ENDPOINT_UNSUBSCRIBE : ENDPOINT_UNWATCH;
    call_fetch(call,
               &(struct request){arg_bool(call, "subscribed") ? on : off,
                                 VARS({"user", STATE_OF(call, struct subscription)->own_name})},
               NULL);
    return then(answer_subscription);
}

static struct next set_subscription(struct call *call)
{
    struct subscription *subscription = CALL_STATE(call, struct subscription);
    if (arg(call, "index"))
        call_read_own_name(call, &subscription->own_name);
    return then(send_subscription);
}

static const struct param param_subject = {"index", PARAM_INTEGER, .numbered = true, .local = true};
static const struct param param_comment = {"comment_id", PARAM_INTEGER, "A comment, instead of the issue itself",
                                           .local = true};
static const struct param param_content = {
    "content", .description = "+1, -1, laugh, hooray, confused, heart, rocket or eyes", .check = check_reaction};
static const struct param param_subscribed = {"subscribed", PARAM_BOOLEAN, .local = true};

static const struct tool tools[] = {
    {
        .name = "list_reactions",
        .summary = "List who reacted, and how, to an issue, a pull request or a comment.",
        .keywords = "emoji thumbs votes upvotes reacted",
        .optional = PARAMS(&param_subject, &param_comment),
        .endpoint = ENDPOINT_REACTIONS,
        .start = list_reactions,
    },
    {
        .name = "add_reaction",
        .summary = "React with an emoji to an issue, a pull request or a comment.",
        .keywords = "react emoji thumbs heart upvote like rocket eyes",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_content),
        .optional = PARAMS(&param_subject, &param_comment),
        .endpoint = ENDPOINT_ADD_REACTION,
        .start = change_reaction,
    },
    {
        .name = "remove_reaction",
        .summary = "Take back your reaction to an issue, a pull request or a comment.",
        .keywords = "unreact emoji thumbs undo",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_content),
        .optional = PARAMS(&param_subject, &param_comment),
        .endpoint = ENDPOINT_REMOVE_REACTION,
        .start = change_reaction,
    },
    {
        .name = "set_subscription",
        .summary =
            "Turn your notifications on or off for an issue or pull request or, without index, the whole repository.",
        .keywords = "subscribe unsubscribe watch unwatch mute follow stop notifications issue thread",
        .effect = EFFECT_WRITE,
        .idempotent = true,
        .required = PARAMS(&param_subscribed),
        .optional = PARAMS(&param_subject),
        .endpoint = ENDPOINT_SUBSCRIBE,
        .start = set_subscription,
    },
};

const struct tool_group tools_reactions = TOOL_GROUP("issues", tools);
