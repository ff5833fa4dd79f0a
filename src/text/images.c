#include "text/images.h"

const char *image_type(struct str start)
{
    if (str_starts(start, "\x89PNG\r\n\x1A\n"))
        return "image/png";
    if (str_starts(start, "\xFF\xD8\xFF"))
        return "image/jpeg";
    if (str_starts(start, "GIF87a") || str_starts(start, "GIF89a"))
        return "image/gif";
    return str_starts(start, "RIFF") && str_starts(str_skip(start, 8), "WEBP") ? "image/webp" : NULL;
}
