#include "config/clients.h"

#include "base/json.h"
#include "base/json_write.h"
#include "config/config.h"

#define TOKEN_VARIABLE "FORGEJO_MCP_TOKEN"
#define SERVER_NAME "forgejo"

const struct mcp_client mcp_clients[] = {
    {"claude-code", "Claude Code", ".mcp.json", CLIENT_JSON, "mcpServers", "url", "${", .states_type = true,
     .searches_tools = true},
    {"claude-desktop", "Claude Desktop", "claude_desktop_config.json (Settings, Developer, Edit Config)", CLIENT_JSON,
     "mcpServers", .remote_client = "claude-ai"},
    {"codex", "Codex", "~/.codex/config.toml", CLIENT_CODEX},
    {"gemini", "Gemini CLI", "~/.gemini/settings.json or .gemini/settings.json", CLIENT_JSON, "mcpServers", "httpUrl",
     "${"},
    {"vscode", "VS Code", ".vscode/mcp.json, or the file that \"MCP: Open User Configuration\" opens", CLIENT_JSON,
     "servers", "url", "${env:", .states_type = true},
    {"opencode", "OpenCode 2", "opencode.jsonc or ~/.config/opencode/opencode.json", CLIENT_OPENCODE, "servers", "url",
     "{env:", .states_type = true},
    {"pi", "Pi", "~/.pi/agent/mcp.json or .pi/mcp.json", CLIENT_JSON, "mcpServers", "url", "${"},
    {"antigravity", "Antigravity", "~/.gemini/config/mcp_config.json or .agents/mcp_config.json", CLIENT_JSON,
     "mcpServers", "serverUrl"},
    {"cursor", "Cursor", "~/.cursor/mcp.json or .cursor/mcp.json", CLIENT_JSON, "mcpServers", "url", "${env:"},
    {"zed", "Zed", "settings.json", CLIENT_JSON, "context_servers", "url"},
    {"chatgpt", "ChatGPT", "a new connector in its settings, with OAuth", CLIENT_HOSTED},
    {"claude-ai", "claude.ai", "a custom connector in its settings, with OAuth", CLIENT_HOSTED},
    {0},
};

/* Codex hides nearly all of its environment from a server, unless the entry names it. Besides the server's settings, it
 * needs the proxies, and what git, gh, glab and tea need to find their logins, keyrings and signing keys. */
static const char codex_variables[] =
    "HTTPS_PROXY, HTTP_PROXY, NO_PROXY, https_proxy, http_proxy, no_proxy, "
    "XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_RUNTIME_DIR, DBUS_SESSION_BUS_ADDRESS, SSH_AUTH_SOCK, GNUPGHOME, "
    "GH_CONFIG_DIR, GH_TOKEN, GITHUB_TOKEN, GH_ENTERPRISE_TOKEN, GLAB_CONFIG_DIR, GITLAB_HOST, GITLAB_URI, GL_HOST, "
    "GITLAB_TOKEN";

static struct json *add_object(struct arena *arena, struct json *parent, const char *key)
{
    struct json *object = json_new(arena, JSON_OBJECT);
    json_set(parent, key, object);
    return object;
}

static void set_text(struct arena *arena, struct json *object, const char *key, const char *text)
{
    json_set(object, key, json_new_str(arena, str_of(text)));
}

static void append_words(struct arena *arena, struct json *array, const char *const *words)
{
    for (; words && *words; words++)
        json_append(array, json_new_str(arena, str_of(*words)));
}

static const char *reference_to(struct arena *arena, const struct mcp_client *client, const char *variable)
{
    return arena_printf(arena, "%s%s}", client->reference, variable);
}

static void describe_remote(struct arena *arena, struct json *entry, const struct mcp_client *client,
                            const struct client_target *target)
{
    bool codex = client->syntax == CLIENT_CODEX;
    const char *token = target->token       ? target->token
                        : client->reference ? reference_to(arena, client, TOKEN_VARIABLE)
                                            : "YOUR_TOKEN";
    set_text(arena, entry, codex ? "url" : client->url_key, target->url);
    if (codex && !target->token)
        set_text(arena, entry, "bearer_token_env_var", TOKEN_VARIABLE);
    else
        set_text(arena, add_object(arena, entry, codex ? "http_headers" : "headers"), "Authorization",
                 arena_printf(arena, "Bearer %s", token));
    if (client->syntax == CLIENT_OPENCODE)
        json_set(entry, "oauth", json_new_bool(arena, false));
}

static void describe_local(struct arena *arena, struct json *entry, const struct mcp_client *client,
                           const struct client_target *target)
{
    bool opencode = client->syntax == CLIENT_OPENCODE;
    struct json *words = json_new(arena, JSON_ARRAY), *environment = json_new(arena, JSON_OBJECT);
    if (opencode)
        append_words(arena, words, WORDS(target->command));
    else
        set_text(arena, entry, "command", target->command);
    append_words(arena, words, target->arguments);
    json_set(entry, opencode ? "command" : "args", words);
    if (client->syntax == CLIENT_CODEX) {
        struct json *names = json_new(arena, JSON_ARRAY);
        append_words(arena, names, target->secrets);
        append_words(arena, names, config_setting_variables);
        append_words(arena, names, arena_words(arena, str_of(codex_variables)));
        json_set(entry, "env_vars", names);
    }
    for (const char *const *pair = target->environment; pair && *pair; pair += 2)
        set_text(arena, environment, pair[0], pair[1]);
    for (const char *const *name = target->secrets; client->reference && name && *name; name++)
        set_text(arena, environment, *name, reference_to(arena, client, *name));
    if (environment->count > 0)
        json_set(entry, opencode ? "environment" : "env", environment);
}

/* On one line, JSON's strings and arrays are TOML's too. */
static void add_inline(struct buf *out, const struct json *value)
{
    struct buf text = {0};
    json_add(&text, value);
    buf_add(out, buf_str(&text));
    buf_free(&text);
}

static void add_indented(struct buf *out, const struct json *object, int depth)
{
    buf_add_char(out, '{');
    json_each (member, object) {
        buf_printf(out, "\n%*s\"%s\": ", 2 * depth + 2, "", member->key.data);
        if (member->type == JSON_OBJECT)
            add_indented(out, member, depth + 1);
        else
            add_inline(out, member);
        buf_add_cstr(out, member->next ? "," : "");
    }
    buf_printf(out, "\n%*s}", 2 * depth, "");
}

/* A table's own tables come last among its members. */
static void add_toml(struct arena *arena, struct buf *out, const struct json *table, const char *name)
{
    buf_printf(out, "[%s]", name);
    json_each (member, table) {
        if (member->type == JSON_OBJECT) {
            buf_add_cstr(out, "\n\n");
            add_toml(arena, out, member, arena_printf(arena, "%s.%s", name, member->key.data));
        } else {
            buf_printf(out, "\n%s = ", member->key.data);
            add_inline(out, member);
        }
    }
}

void client_add_entry(struct arena *arena, struct buf *out, const struct mcp_client *client,
                      const struct client_target *target)
{
    if (client->syntax == CLIENT_HOSTED) {
        buf_add_cstr(out, target->url);
        return;
    }
    bool opencode = client->syntax == CLIENT_OPENCODE;
    struct json *entry = json_new(arena, JSON_OBJECT), *root = json_new(arena, JSON_OBJECT);
    if (client->states_type)
        set_text(arena, entry, "type", target->url ? (opencode ? "remote" : "http") : opencode ? "local" : "stdio");
    if (target->url)
        describe_remote(arena, entry, client, target);
    else
        describe_local(arena, entry, client, target);
    if (client->syntax == CLIENT_CODEX) {
        add_toml(arena, out, entry, "mcp_servers." SERVER_NAME);
        return;
    }
    json_set(add_object(arena, opencode ? add_object(arena, root, "mcp") : root, client->section), SERVER_NAME, entry);
    add_indented(out, root, 0);
}
