#include "mcp/content.h"

#include "base/json_write.h"
#include "crypto/crypto.h"

static void add_text(struct buf *out, const struct buf *text)
{
    json_add_raw(out, STR("{\"type\":\"text\""));
    json_put_text(out, "text", buf_str(text));
    json_close(out, '}');
}

static void add_image(struct buf *out, const struct reply *reply)
{
    json_add_raw(out, STR("{\"type\":\"image\""));
    json_put_cstr(out, "mimeType", reply->image_type);
    json_open_at(out, "data", '"');
    base64_encode(out, buf_str(&reply->body));
    buf_add(out, STR("\"}"));
}

void mcp_add_tool_result(struct buf *out, const struct reply *reply)
{
    json_open_at(out, "content", '[');
    add_text(out, &reply->head);
    if (reply->image_type)
        add_image(out, reply);
    else if (reply->has_body)
        add_text(out, &reply->body);
    json_close(out, ']');
    json_put_flag(out, "isError", reply->is_error);
}
