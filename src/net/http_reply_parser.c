#include "net/http_reply_parser.h"

#define MAX_HEADER_BYTES (64 * KIB)

static struct http_reply_parser *owner(llhttp_t *llhttp)
{
    return CONTAINER_OF(llhttp, struct http_reply_parser, llhttp);
}

static int on_header_piece(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http_reply_parser *parser = owner(llhttp);
    if (http_headers_add(&parser->response.headers, (struct str){at, len}, MAX_HEADER_BYTES))
        return HPE_OK;
    parser->error = "its headers exceed 64 KiB";
    return -1;
}

static int on_name_end(llhttp_t *llhttp)
{
    return on_header_piece(llhttp, ":", 1);
}

static int on_value_end(llhttp_t *llhttp)
{
    return on_header_piece(llhttp, "\n", 1);
}

static int on_headers_end(llhttp_t *llhttp)
{
    struct http_reply_parser *parser = owner(llhttp);
    struct http_response *response = &parser->response;
    response->status = llhttp_get_status_code(llhttp);
    if (response->status < HTTP_STATUS_OK)
        return HPE_OK;
    response->length = llhttp->flags & F_CONTENT_LENGTH ? (int64_t)MIN(llhttp->content_length, INT64_MAX) : -1;
    parser->has_head = true;
    return parser->handler->on_head(parser->context, response) ? HPE_OK : HPE_USER;
}

static int on_body(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http_reply_parser *parser = owner(llhttp);
    return !parser->has_head || parser->handler->on_body(parser->context, (struct str){at, len}) ? HPE_OK : HPE_USER;
}

static int on_message_end(llhttp_t *llhttp)
{
    struct http_reply_parser *parser = owner(llhttp);
    if (!parser->has_head) {
        /* An interim reply's headers say nothing about the final one. */
        parser->response.headers.lines.len = 0;
        return HPE_OK;
    }
    parser->complete = true;
    parser->reusable = llhttp_should_keep_alive(llhttp);
    return HPE_PAUSED;
}

static const llhttp_settings_t settings = {
    .on_header_field = on_header_piece,
    .on_header_value = on_header_piece,
    .on_header_field_complete = on_name_end,
    .on_header_value_complete = on_value_end,
    .on_headers_complete = on_headers_end,
    .on_body = on_body,
    .on_message_complete = on_message_end,
};

void http_reply_parser_init(struct http_reply_parser *parser, const struct http_reply_handler *handler, void *context)
{
    *parser = (struct http_reply_parser){.handler = handler, .context = context};
    http_reply_parser_reset(parser);
}

void http_reply_parser_reset(struct http_reply_parser *parser)
{
    llhttp_init(&parser->llhttp, HTTP_RESPONSE, &settings);
    parser->response.headers.lines.len = 0;
    parser->has_head = parser->complete = parser->reusable = false;
    parser->error = NULL;
}

bool http_reply_parser_feed(struct http_reply_parser *parser, struct str bytes)
{
    llhttp_errno_t status = llhttp_execute(&parser->llhttp, bytes.data, bytes.len);
    if (status == HPE_PAUSED) {
        /* Bytes after the reply would be taken for the next one. */
        parser->reusable = parser->reusable && llhttp_get_error_pos(&parser->llhttp) == bytes.data + bytes.len;
        return true;
    }
    if (status != HPE_OK && status != HPE_USER && status != HPE_CB_HEADERS_COMPLETE && !parser->error)
        parser->error = llhttp_get_error_reason(&parser->llhttp);
    return status == HPE_OK;
}

void http_reply_parser_close(struct http_reply_parser *parser)
{
    llhttp_finish(&parser->llhttp);
    parser->reusable = false;
}

void http_reply_parser_free(struct http_reply_parser *parser)
{
    buf_free(&parser->response.headers.lines);
}
