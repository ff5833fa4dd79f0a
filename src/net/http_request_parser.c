#include "net/http_request_parser.h"

static struct http_request_parser *owner(llhttp_t *llhttp)
{
    return CONTAINER_OF(llhttp, struct http_request_parser, llhttp);
}

static int refuse(struct http_request_parser *parser, int status, const char *cause)
{
    parser->reached = REQUEST_REFUSED;
    parser->status = status;
    parser->cause = cause;
    return -1;
}

static int on_target(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http_request_parser *parser = owner(llhttp);
    if (parser->target.len + len > parser->max_head)
        return refuse(parser, HTTP_STATUS_URI_TOO_LONG, "The request's URL is too long");
    buf_add(&parser->target, (struct str){at, len});
    return HPE_OK;
}

static int on_header_piece(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http_request_parser *parser = owner(llhttp);
    /* Trailers are dropped: they must not pass for headers that were checked. */
    if (parser->reached == REQUEST_HEAD ||
        http_headers_add(&parser->request.headers, (struct str){at, len}, parser->max_head - parser->target.len))
        return HPE_OK;
    return refuse(parser, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE, "The request's headers are too large");
}

static int on_name_end(llhttp_t *llhttp)
{
    return on_header_piece(llhttp, ":", 1);
}

static int on_value_end(llhttp_t *llhttp)
{
    return on_header_piece(llhttp, "\n", 1);
}

/* llhttp lets through some that a proxy might read differently: an empty one, a list, and any in HTTP/1.0. */
static bool has_odd_transfer_encoding(const struct http_request_parser *parser)
{
    for (struct str lines = buf_str(&parser->request.headers.lines), value;
         http_header_next(&lines, "transfer-encoding", &value);)
        if (!str_is_nocase(value, "chunked") || parser->llhttp.http_minor == 0)
            return true;
    return false;
}

static int on_head(llhttp_t *llhttp)
{
    struct http_request_parser *parser = owner(llhttp);
    struct http_incoming *request = &parser->request;
    if (llhttp->http_major != 1)
        return refuse(parser, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED, "This server speaks HTTP/1.1");
    if (has_odd_transfer_encoding(parser))
        return refuse(parser, HTTP_STATUS_BAD_REQUEST, "Transfer-Encoding can only be chunked, and only in HTTP/1.1");
    /* An offer to switch protocols is declined by ignoring it. */
    llhttp->upgrade = 0;
    request->method = llhttp_get_method(llhttp);
    request->query = buf_str(&parser->target);
    request->path = str_cut(&request->query, '?');
    request->length = llhttp->flags & F_TRANSFER_ENCODING ? -1 : (int64_t)MIN(llhttp->content_length, INT64_MAX);
    request->is_http11 = llhttp->http_minor > 0;
    request->keep_alive = request->is_http11 && llhttp_should_keep_alive(llhttp);
    parser->reached = REQUEST_HEAD;
    return HPE_PAUSED;
}

static int on_body(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http_request_parser *parser = owner(llhttp);
    if (parser->request.body.len + len > parser->max_body)
        return refuse(parser, HTTP_STATUS_PAYLOAD_TOO_LARGE, "The request's body is too large");
    /* Doubling the buffer would leave as much again behind in the allocator. */
    if (parser->request.body.len == 0 && parser->request.length > 0)
        buf_reserve(&parser->request.body, MIN((size_t)parser->request.length, parser->max_body));
    buf_add(&parser->request.body, (struct str){at, len});
    return HPE_OK;
}

static int on_end(llhttp_t *llhttp)
{
    owner(llhttp)->reached = REQUEST_WHOLE;
    return HPE_PAUSED;
}

void http_request_parser_init(struct http_request_parser *parser, size_t max_head)
{
    static const llhttp_settings_t settings = {
        .on_url = on_target,
        .on_header_field = on_header_piece,
        .on_header_field_complete = on_name_end,
        .on_header_value = on_header_piece,
        .on_header_value_complete = on_value_end,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    *parser = (struct http_request_parser){.max_head = max_head};
    llhttp_init(&parser->llhttp, HTTP_REQUEST, &settings);
}

enum request_event http_request_parser_feed(struct http_request_parser *parser, struct str *input)
{
    llhttp_errno_t status = llhttp_execute(&parser->llhttp, input->data, input->len);
    if (status == HPE_PAUSED) {
        *input = str_skip(*input, (size_t)(llhttp_get_error_pos(&parser->llhttp) - input->data));
        llhttp_resume(&parser->llhttp);
        return parser->reached;
    }
    *input = str_skip(*input, input->len);
    if (status == HPE_OK)
        return REQUEST_NEEDS_INPUT;
    if (parser->reached != REQUEST_REFUSED)
        refuse(parser, HTTP_STATUS_BAD_REQUEST, llhttp_get_error_reason(&parser->llhttp));
    return REQUEST_REFUSED;
}

void http_request_parser_free(struct http_request_parser *parser)
{
    buf_free(&parser->target);
    buf_free(&parser->request.headers.lines);
    buf_free(&parser->request.body);
}
