#include "base/timestamp.h"

#include <ctype.h>
#include <time.h>

/* Reads nothing, Z, or an offset such as +02, +0230 or +02:30. Only glibc's strptime does that with %z. */
static const char *read_zone(const char *text, long *zone)
{
    text += strspn(text, " ");
    if (*text != '+' && *text != '-')
        return text + (*text == 'Z');
    struct tm offset = {0};
    const char *rest = strspn(text + 1, "0123456789") >= 2 ? strptime(text + 1, "%H", &offset) : NULL;
    if (rest && *rest)
        rest = strptime(rest + (*rest == ':'), "%M", &offset);
    *zone = (*text == '-' ? -60L : 60L) * (offset.tm_hour * 60 + offset.tm_min);
    return rest;
}

static bool read_clock(const char **at, struct tm *fields, long *zone)
{
    const char *rest = strptime(*at, "%H:%M", fields);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", fields);
    if (!rest)
        return false;
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    *at = read_zone(rest, zone);
    return *at != NULL;
}

bool timestamp_parse(struct str text, int64_t *seconds)
{
    char copy[48] = "";
    if (text.len < strlen("2000-01-01") || text.len >= sizeof copy || text.data[4] != '-' || str_has_control(text))
        return false;
    for (size_t i = 0; i < text.len; i++)
        copy[i] = (char)toupper((unsigned char)text.data[i]);
    struct tm fields = {0};
    long zone = 0;
    const char *rest = strptime(copy, "%Y-%m-%d", &fields);
    if (rest && (*rest == 'T' || *rest == ' ')) {
        rest++;
        if (!read_clock(&rest, &fields, &zone))
            return false;
    }
    int day = fields.tm_mday;
    *seconds = timegm(&fields) - zone;
    /* timegm carries 30 February into March. */
    return rest && *rest == '\0' && fields.tm_mday == day;
}

const char *timestamp_format(struct arena *arena, int64_t seconds)
{
    time_t moment = seconds;
    struct tm fields;
    if (!gmtime_r(&moment, &fields))
        return "";
    return arena_printf(arena, "%04d-%02d-%02dT%02d:%02d:%02dZ", fields.tm_year + 1900, fields.tm_mon + 1,
                        fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec);
}

int64_t timestamp_now(void)
{
    return time(NULL);
}
