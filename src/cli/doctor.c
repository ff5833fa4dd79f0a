/* Tries each connection as the tools would, and says how to mend what fails. */
#include <stdio.h>

#include "cli/cli.h"
#include "engine/fetch.h"
#include "engine/flavour.h"
#include "engine/invocation.h"
#include "engine/policy.h"
#include "engine/target.h"
#include "forge/quirks.h"

enum verdict { VERDICT_OK, VERDICT_WARN, VERDICT_FAIL };

/* The forge checks a token's scope before it looks for anything, so a write to a repository that cannot exist
 * shows whether the scope is there, and changes nothing. */
static const struct scope_probe {
    const char *scope, *needed_for;
    enum endpoint_id endpoint;
    enum verdict if_missing;
    bool is_of_account; /* a token that is limited to chosen repositories cannot have it */
} probes[] = {
    {"read:repository", "code, pull requests, CI, releases and wikis", ENDPOINT_SEARCH_REPOSITORIES, VERDICT_FAIL},
    {"read:issue", "issues, labels and comments", ENDPOINT_SEARCH_ISSUES, VERDICT_FAIL},
    {"read:user", "users and their organisations", ENDPOINT_USER_SCOPE, VERDICT_WARN, true},
    {"read:organization", "organisations and their labels", ENDPOINT_ORG_LABELS, VERDICT_WARN, true},
    {"read:notification", "notifications", ENDPOINT_NOTIFICATIONS, VERDICT_WARN, true},
    {"write:repository", "commits, pull requests, releases and merging", ENDPOINT_CREATE_BRANCH, VERDICT_WARN},
    {"write:issue", "opening, editing and commenting", ENDPOINT_CREATE_ISSUE, VERDICT_WARN},
};

struct examination {
    struct response user, answers[COUNT_OF(probes)];
    struct response owner_scopes[2]; /* write:user and write:organization */
};

static bool any_failed;

static void say(enum verdict verdict, const char *format, ...) PRINTF_LIKE(2);

static void say(enum verdict verdict, const char *format, ...)
{
    static const char *const marks[] = {"ok", "warn", "FAIL"};
    struct buf line = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&line, format, arguments);
    va_end(arguments);
    /* Parts of the line come from the forge, and go to a terminal. */
    for (size_t i = 0; i < line.len; i++)
        if (str_has_control((struct str){line.data + i, 1}))
            line.data[i] = ' ';
    printf("  %-4s  %s\n", marks[verdict], buf_cstr(&line));
    buf_free(&line);
    any_failed |= verdict == VERDICT_FAIL;
}

static bool applies(const struct call *call, const struct scope_probe *probe)
{
    if (call->tool->effect == EFFECT_ELEVATED)
        return strcmp(probe->scope, "write:repository") == 0;
    return forge_is_native(call->forge) &&
           (endpoint_model(probe->endpoint)->method == HTTP_GET) == (call->tool->effect == EFFECT_READ);
}

static bool lacks_scope(const struct response *answer)
{
    return answer->outcome.status == HTTP_STATUS_FORBIDDEN && answer->outcome.cause == CAUSE_MISSING_SCOPE;
}

static bool looks_limited(const struct call *call, const struct examination *examination)
{
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (probes[i].is_of_account && !lacks_scope(&examination->answers[i]))
            return false;
    return forge_has_quirk(call->forge, QUIRK_TOKENS_FOR_CHOSEN_REPOSITORIES);
}

static void report_owner_scopes(const struct examination *examination)
{
    static const char *const scopes[][2] = {{"write:user", "your own"}, {"write:organization", "an organisation's"}};
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        if (lacks_scope(&examination->owner_scopes[i]))
            say(VERDICT_OK,
                "to create %s repositories, or to delete them on Forgejo 15 and later, the elevated token would also "
                "need %s",
                scopes[i][1], scopes[i][0]);
}

static struct next report_scopes(struct call *call)
{
    const struct examination *examination = STATE_OF(call, struct examination);
    const char *whose = call->tool->effect == EFFECT_ELEVATED ? "elevated token" : "token";
    struct buf *held = arena_buf(call->arena);
    if (examination->user.json)
        say(VERDICT_OK, "signed in as %s", json_get_str(examination->user.json, "login").data);
    else if (!forge_is_native(call->forge))
        return call_fail_with(call, &examination->user.outcome);
    bool is_limited = looks_limited(call, examination);
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const struct outcome *outcome = &examination->answers[i].outcome;
        if (!applies(call, &probes[i]) || (is_limited && probes[i].is_of_account))
            continue;
        if (lacks_scope(&examination->answers[i]))
            say(call->tool->effect == EFFECT_ELEVATED ? VERDICT_FAIL : probes[i].if_missing,
                "the %s lacks the scope %s, for %s. Make one with it at %s/user/settings/applications", whose,
                probes[i].scope, probes[i].needed_for, url_text(call->arena, &call->forge->connection->base));
        else if (outcome->error)
            return call_fail(call, "with the %s: %s", whose, outcome->error);
        else
            buf_join(held, ", ", str_of(probes[i].scope));
    }
    report_owner_scopes(examination);
    if (held->len > 0)
        say(VERDICT_OK, "the %s has %s", whose, buf_cstr(held));
    if (is_limited)
        say(VERDICT_OK, "the token reaches only repositories and their issues, as one that is limited to chosen "
                        "repositories does. Users, organisations and notifications are closed to it");

    return done();
}

static struct next probe_scopes(struct call *call)
{
    struct examination *examination = CALL_STATE(call, struct examination);
    if (call->tool->effect == EFFECT_READ)
        call_fetch(call, &(struct request){ENDPOINT_SELF, .optional = true}, &examination->user);
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (applies(call, &probes[i]))
            call_fetch(
                call,
                &(struct request){probes[i].endpoint, VARS({"owner", "-"}, {"repo", "-"}),
                                  .page = endpoint_model(probes[i].endpoint)->paging.is_list, .page_size = 1,
                                  .fields = endpoint_model(probes[i].endpoint)->view
                                                ? view_fields_with(endpoint_model(probes[i].endpoint)->view, FIELD_ID)
                                                : 0,
                                  .optional = true, .tolerate = HTTP_STATUS_NOT_FOUND},
                &examination->answers[i]);
    /* A repository without a name is refused after the scope is checked. */
    if (call->tool->effect == EFFECT_ELEVATED) {
        call_fetch(call,
                   &(struct request){ENDPOINT_CREATE_REPOSITORY, .body = STR("{\"name\":\"\"}"), .optional = true},
                   &examination->owner_scopes[0]);
        call_fetch(call,
                   &(struct request){ENDPOINT_CREATE_ORG_REPOSITORY, VARS({"organization", "-"}),
                                     .body = STR("{\"name\":\"\"}"), .optional = true},
                   &examination->owner_scopes[1]);
    }
    return then(report_scopes);
}

static struct next report_server(struct call *call)
{
    const struct connection *connection = call->forge->connection;
    if (forge_is_native(call->forge))
        say(VERDICT_OK, "%s %s answers%s", forge_kind_names[call->forge->kind], call->forge->version_text,
            connection->base.secure && !connection->tls.insecure ? ", with a trusted certificate" : "");
    if (connection->tls.insecure)
        say(VERDICT_WARN, "the certificate is not checked. Replace \"insecure\" with \"caFile\"");
    if (!connection->base.secure && !host_is_loopback(connection->base.host))
        say(VERDICT_WARN, "the token travels unencrypted. Use an https base URL");
    if (policy_token(call) || !forge_is_native(call->forge))
        return then(probe_scopes);
    say(VERDICT_WARN, "there is no token, so only public data can be read");
    return done();
}

static struct next learn_flavour(struct call *call)
{
    call_learn_flavour(call);
    return then(report_server);
}

/* One for each tier, so that policy picks the token as it does for real calls. */
static const struct tool examinations[] = {
    [TIER_READ] = {"doctor", .scope = SCOPE_FORGE, .start = learn_flavour},
    [TIER_WRITE] = {"doctor", .effect = EFFECT_WRITE, .scope = SCOPE_FORGE, .start = probe_scopes},
    [TIER_ELEVATED] = {"doctor", .effect = EFFECT_ELEVATED, .scope = SCOPE_FORGE, .start = probe_scopes},
};

static void report_gate(const struct call *call, const struct forge *forge)
{
    const char *denial = policy_elevated_denial(call->engine, call->caller, forge);
    if (denial && (call->engine->config->elevated || forge->connection->elevated_token))
        say(VERDICT_WARN, "the elevated tier is off: %s", denial);
    say(VERDICT_OK, "tier: %s", tier_names[policy_tier(call->engine, call->caller, forge)]);
}

struct progress {
    struct forge *forge;
    enum tier tier;
    struct reply *reply;
};

static struct next examine_next(struct call *call)
{
    struct progress *progress = STATE_OF(call, struct progress);
    if (progress->reply && progress->reply->is_error)
        say(VERDICT_FAIL, "%s", buf_cstr(&progress->reply->head));
    if (progress->reply && !progress->reply->is_error && progress->forge->connection->token &&
        progress->tier < policy_tier(call->engine, call->caller, progress->forge)) {
        progress->tier++;
    } else {
        if (progress->forge)
            report_gate(call, progress->forge);
        *progress = (struct progress){engine_next_forge(call->engine, call->caller, progress->forge), TIER_READ};
        if (!progress->forge)
            return done();
        const struct connection *connection = progress->forge->connection;
        printf("Connection %s, %s\n", connection->name, url_text(call->arena, &connection->base));
    }
    struct json *arguments = json_new(call->arena, JSON_OBJECT);
    json_set(arguments, "connection", json_new_str(call->arena, str_of(progress->forge->connection->name)));
    progress->reply = ARENA_NEW(call->arena, struct reply);
    call_tool(call, &examinations[progress->tier], arguments, progress->reply);
    return then(examine_next);
}

static struct next examine_all(struct call *call)
{
    if (!engine_next_forge(call->engine, call->caller, NULL))
        say(VERDICT_FAIL, "%s", target_how_to_configure);
    CALL_STATE(call, struct progress);
    return then(examine_next);
}

static void on_reply(void *engine, const struct reply *reply)
{
    if (reply->is_error)
        say(VERDICT_FAIL, "%.*s", STR_ARG(buf_str(&reply->head)));
    engine_release(engine);
}

static enum exit_code run(struct command_line *command_line)
{
    static const struct tool doctor = {"doctor", .scope = SCOPE_SERVER, .start = examine_all};
    printf("Configuration\n");
    (void)fflush(stdout);
    struct engine *engine = cli_engine(command_line);
    if (!engine)
        return EXIT_FAILED;
    say(VERDICT_OK, "file: %s", engine->config->path ? engine->config->path : "none");
    invocation_start(&(struct invocation_request){engine, &caller_operator, &doctor},
                     &(struct invocation_observer){on_reply, .context = engine});
    loop_run();
    return any_failed ? EXIT_FAILED : EXIT_OK;
}

const struct command command_doctor = {"doctor", "", "check configuration, TLS, tokens and scopes", NULL, run};
