#include "base/log.h"

#include <ctype.h>
#include <stdio.h>

#include "base/secrets.h"

const char *const log_level_names[] = {"error", "warn", "info", "debug", NULL};
enum log_level log_threshold = LOG_INFO;

void log_line(enum log_level level, const char *format, ...)
{
    if (level > log_threshold)
        return;
    struct buf message = {0}, line = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&message, format, arguments);
    va_end(arguments);
    secrets_redact(&message, NULL);

    buf_printf(&line, "forgejo-mcp: %s: ", log_level_names[level]);
    for (size_t i = 0; i < message.len; i++) {
        if (iscntrl((unsigned char)message.data[i]))
            buf_printf(&line, "\\x%02x", message.data[i]);
        else
            buf_add_char(&line, message.data[i]);
    }
    buf_add_char(&line, '\n');
    (void)fwrite(line.data, 1, line.len, stderr);
    buf_free(&message);
    buf_free(&line);
}
