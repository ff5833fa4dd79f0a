#include "mcp/era.h"

#include "base/json_write.h"
#include "crypto/crypto.h"

const char *const mcp_version_names[] = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28", NULL};

static bool find_handshake_version(struct str name, enum mcp_version *version)
{
    int known = words_find(mcp_version_names, name);
    if (known < 0 || known > MCP_2025_11_25)
        return false;
    *version = (enum mcp_version)known;
    return true;
}

enum mcp_version era_negotiate(struct str requested)
{
    enum mcp_version version = MCP_2025_11_25;
    find_handshake_version(requested, &version);
    return version;
}

void era_add_versions(struct buf *out, const char *key)
{
    json_open_at(out, key, '[');
    for (int version = MCP_2026_07_28; version >= 0; version--)
        json_add_cstr(out, mcp_version_names[version]);
    json_close(out, ']');
}

static bool refuse_version(struct mcp_request *request, struct str requested)
{
    struct buf *data = arena_buf(request->arena);
    json_open(data, '{');
    era_add_versions(data, "supported");
    json_put_text(data, "requested", str_head(requested, 100));
    json_close(data, '}');
    mcp_fail(request, RPC_UNSUPPORTED_VERSION, buf_cstr(data), "Unsupported protocol version");
    return false;
}

static bool refuse_meta(struct mcp_request *request, const char *key)
{
    mcp_fail_status(request, HTTP_STATUS_BAD_REQUEST, RPC_INVALID_PARAMS, NULL,
                    arena_printf(request->arena, "params._meta lacks a valid \"%s\"", key));
    return false;
}

static bool refuse_header(struct mcp_request *request, const char *header)
{
    mcp_fail(request, RPC_HEADER_MISMATCH, NULL, "The %s header is missing or differs from the body", header);
    return false;
}

bool era_admit(struct mcp_request *request, const struct mcp_peer *peer, struct str method)
{
    const struct json *stated = json_get(request->meta, MCP_META("protocolVersion"));
    struct str header = peer->headers ? peer->headers->protocol_version : (struct str){0};
    const char *modern = mcp_version_names[MCP_2026_07_28];
    request->version = peer->negotiated ? *peer->negotiated : MCP_2025_03_26;
    if (!stated && (!header.data || str_is(method, "initialize") || find_handshake_version(header, &request->version)))
        return true;
    request->version = MCP_2026_07_28;
    request->exchange->is_modern = true;
    if (!stated && !str_is(header, modern))
        return refuse_version(request, header);
    if (!json_is(stated, JSON_STRING))
        return refuse_meta(request, MCP_META("protocolVersion"));
    if (peer->headers && !str_equal(header, stated->text))
        return refuse_header(request, "MCP-Protocol-Version");
    if (!str_is(stated->text, modern))
        return refuse_version(request, stated->text);
    return json_is(json_get(request->meta, MCP_META("clientCapabilities")), JSON_OBJECT) ||
           refuse_meta(request, MCP_META("clientCapabilities"));
}

static bool header_says(struct arena *arena, struct str header, struct str expected)
{
    struct str encoded = header;
    if (!str_take_prefix(&encoded, "=?base64?") || !str_take_suffix(&encoded, "?="))
        return header.data && str_equal(header, expected);
    struct buf *decoded = arena_buf(arena);
    return base64_decode(decoded, encoded) && str_equal(buf_str(decoded), expected);
}

bool era_check_routing(struct mcp_request *request, const struct mcp_headers *headers, struct str method,
                       const char *name_key)
{
    if (!headers)
        return true;
    /* The handshake era needs no such headers, but a gateway that routes on them must not be deceived. */
    bool required = mcp_is_modern(request);
    if ((required || headers->method.data) && !str_equal(headers->method, method))
        return refuse_header(request, "Mcp-Method");
    if (name_key && (required || headers->name.data) &&
        !header_says(request->arena, headers->name, json_get_str(request->params, name_key)))
        return refuse_header(request, "Mcp-Name");
    return true;
}
