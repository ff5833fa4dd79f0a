#include "base/timestamp.h"

#include <ctype.h>
#include <time.h>

static bool read_clock(const char **at, struct tm *fields, long *zone)
{
    const char *rest = strptime(*at, "%H:%M", fields);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", fields);
    if (!rest)
        return false;
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    struct tm offset = {0};
    *at = *rest ? strptime(rest, "%z", &offset) : rest;
    *zone = offset.tm_gmtoff;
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
    char text[48];
    size_t len = gmtime_r(&moment, &fields) ? strftime(text, sizeof text, "%04Y-%m-%dT%H:%M:%SZ", &fields) : 0;
    return arena_cstr(arena, (struct str){text, len});
}

int64_t timestamp_now(void)
{
    return time(NULL);
}
