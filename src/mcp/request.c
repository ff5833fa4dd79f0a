#include "mcp/request.h"

#include <stdlib.h>

#include "base/json_write.h"
#include "base/version.h"

void mcp_exchange_free(struct mcp_exchange *exchange)
{
    buf_free(&exchange->out);
    arena_free(&exchange->arena);
    free(exchange);
}

bool mcp_exchange_settle(struct mcp_exchange *exchange)
{
    if (--exchange->unanswered > 0)
        return false;
    struct buf *out = &exchange->out;
    if (exchange->is_batch && out->len == 1)
        out->len = 0;
    else if (exchange->is_batch)
        json_close(out, ']');
    exchange->answer.message = buf_str(out);
    if (out->len == 0)
        exchange->answer.http_status = HTTP_STATUS_ACCEPTED;
    else if (exchange->is_batch || !exchange->answer.http_status)
        exchange->answer.http_status = HTTP_STATUS_OK;
    exchange->channel->on_answer(exchange->context, &exchange->answer);
    mcp_exchange_free(exchange);
    return true;
}

static void end(struct mcp_request *request)
{
    list_remove(&request->link);
    mcp_exchange_settle(request->exchange);
}

void mcp_abandon(struct mcp_request *request)
{
    request->cancel(request);
    end(request);
}

static void open_message(struct buf *out, const struct json *id)
{
    json_add_raw(out, STR("{\"jsonrpc\":\"2.0\""));
    json_put(out, "id", id);
}

void mcp_add_server_info(struct buf *out, const char *key)
{
    json_put_raw(out, key, STR("{\"name\":\"" PROGRAM_NAME "\",\"version\":\"" PROGRAM_VERSION "\"}"));
}

struct buf *mcp_result_open_as(struct mcp_request *request, const char *result_type, const char *meta_members)
{
    struct buf *out = &request->exchange->out;
    open_message(out, request->id);
    json_open_at(out, "result", '{');
    if (mcp_is_modern(request))
        json_put_cstr(out, "resultType", result_type);
    if (mcp_is_modern(request) || meta_members) {
        json_open_at(out, "_meta", '{');
        buf_add_cstr(out, meta_members);
        if (mcp_is_modern(request))
            mcp_add_server_info(out, MCP_META("serverInfo"));
        json_close(out, '}');
    }
    return out;
}

struct buf *mcp_result_open(struct mcp_request *request)
{
    return mcp_result_open_as(request, "complete", NULL);
}

void mcp_result_close(struct mcp_request *request)
{
    buf_add(&request->exchange->out, STR("}}"));
    end(request);
}

void mcp_add_cache_fields(const struct mcp_request *request, struct buf *out, int64_t ttl_ms)
{
    if (!mcp_is_modern(request))
        return;
    json_put_int(out, "ttlMs", ttl_ms);
    json_put_cstr(out, "cacheScope", "private");
}

static void add_error(struct buf *out, const struct json *id, enum rpc_code code, const char *data, const char *message)
{
    open_message(out, id);
    json_open_at(out, "error", '{');
    json_put_int(out, "code", code);
    json_put_cstr(out, "message", message);
    if (data)
        json_put_raw(out, "data", str_of(data));
    buf_add(out, STR("}}"));
}

void mcp_add_refusal(struct buf *out, const char *message)
{
    add_error(out, NULL, RPC_INVALID_REQUEST, NULL, message);
}

void mcp_add_refusal_of(struct buf *out, const struct json *request, const char *message)
{
    const struct json *id = json_get(request, "method") ? json_get(request, "id") : NULL;
    add_error(out, json_is(id, JSON_STRING) || json_is(id, JSON_NUMBER) ? id : NULL, RPC_INVALID_REQUEST, NULL,
              message);
}

void mcp_fail_status(struct mcp_request *request, int http_status, enum rpc_code code, const char *data,
                     const char *message)
{
    add_error(&request->exchange->out, request->id, code, data, message);
    request->exchange->answer.http_status = http_status;
    end(request);
}

static int usual_status(const struct mcp_request *request, enum rpc_code code)
{
    if (code == RPC_METHOD_NOT_FOUND)
        return mcp_is_modern(request) ? HTTP_STATUS_NOT_FOUND : HTTP_STATUS_OK;
    return code == RPC_INVALID_PARAMS || code == RPC_INTERNAL_ERROR || code == RPC_RESOURCE_NOT_FOUND
               ? HTTP_STATUS_OK
               : HTTP_STATUS_BAD_REQUEST;
}

void mcp_fail(struct mcp_request *request, enum rpc_code code, const char *data, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(request->arena, format, arguments);
    va_end(arguments);
    mcp_fail_status(request, usual_status(request, code), code, data, message);
}

bool mcp_refuse_cursor(struct mcp_request *request)
{
    if (json_get_str(request->params, "cursor").len == 0)
        return false;
    mcp_fail(request, RPC_INVALID_PARAMS, NULL, "Unknown cursor: the list has one page");
    return true;
}

void mcp_add_notification(struct buf *out, const char *method, struct str params)
{
    open_message(out, NULL);
    json_put_cstr(out, "method", method);
    if (params.len > 0)
        json_put_raw(out, "params", params);
    json_close(out, '}');
}

void mcp_notify(struct mcp_request *request, const char *method, struct str params)
{
    struct buf message = {0};
    mcp_add_notification(&message, method, params);
    request->exchange->channel->on_notification(request->exchange->context, buf_str(&message));
    buf_free(&message);
}

void mcp_progress(struct mcp_request *request, const char *message)
{
    const struct json *token = json_get(request->meta, "progressToken");
    if (!json_is(token, JSON_STRING) && !json_is(token, JSON_NUMBER))
        return;
    struct buf params = {0};
    json_open(&params, '{');
    json_put(&params, "progressToken", token);
    json_put_int(&params, "progress", ++request->progress);
    json_put_cstr(&params, "message", message);
    json_close(&params, '}');
    mcp_notify(request, "notifications/progress", buf_str(&params));
    buf_free(&params);
}
