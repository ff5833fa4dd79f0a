/* The functions that libc.h declares for Windows. */
#include "platform/platform.h"

#ifdef _WIN32

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <uv.h>

char *realpath(const char *path, char *resolved)
{
    uv_fs_t request;
    int status = uv_fs_realpath(NULL, &request, path, NULL);
    if (status == 0 && snprintf(resolved, PATH_MAX, "%s", (const char *)request.ptr) >= PATH_MAX)
        status = UV_ENAMETOOLONG;
    uv_fs_req_cleanup(&request);
    if (status < 0) {
        errno = status == UV_ENOENT ? ENOENT : status == UV_ENAMETOOLONG ? ENAMETOOLONG : EACCES;
        return NULL;
    }
    for (char *at = resolved; (at = strchr(at, '\\'));)
        *at = '/';
    return resolved;
}

ssize_t pread(int file, void *space, size_t size, int64_t offset)
{
    return _lseeki64(file, offset, SEEK_SET) < 0 ? -1 : read(file, space, (unsigned)MIN(size, INT_MAX));
}

static int folded(char byte, int flags)
{
    return flags & FNM_CASEFOLD ? tolower((unsigned char)byte) : (unsigned char)byte;
}

/* Returns what follows the pattern's first element if that matches the byte, and otherwise NULL. */
static const char *match_byte(const char *pattern, char byte, int flags)
{
    bool negated = pattern[0] == '[' && (pattern[1] == '!' || pattern[1] == '^');
    const char *member = pattern + 1 + negated, *end = pattern[0] == '[' && *member ? strchr(member + 1, ']') : NULL;
    int wanted = folded(byte, flags);
    if (!end) {
        bool escaped = pattern[0] == '\\' && pattern[1];
        return pattern[0] == '?' || folded(pattern[escaped], flags) == wanted ? pattern + escaped + 1 : NULL;
    }
    bool found = false;
    for (const char *last; member < end; member = last + 1) {
        last = member[1] == '-' && member + 2 < end ? member + 2 : member;
        found |= folded(*member, flags) <= wanted && wanted <= folded(*last, flags);
    }
    return found != negated ? end + 1 : NULL;
}

int fnmatch(const char *pattern, const char *text, int flags)
{
    /* After a mismatch, the latest star takes one more byte. */
    const char *after_star = NULL, *star_end = NULL;
    while (*text || *pattern == '*') {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if ((pattern = match_byte(pattern, *text, flags))) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return FNM_NOMATCH;
        }
    }
    return *pattern ? FNM_NOMATCH : 0;
}

/* The C library's own conversions cover only the years 1970 to 3000, and forges also send the years 1 and 9999. The
 * calendar repeats every 400 years, so a moment is moved into that range and back. */
enum { CYCLE_YEARS = 400 };
#define CYCLE_SECONDS ((time_t)146097 * 86400)

time_t timegm(struct tm *fields)
{
    int cycles = fields->tm_year / CYCLE_YEARS - 1 - (fields->tm_year < 0);
    fields->tm_year -= cycles * CYCLE_YEARS;
    time_t moment = _mkgmtime(fields) + cycles * CYCLE_SECONDS;
    fields->tm_year += cycles * CYCLE_YEARS;
    return moment;
}

struct tm *gmtime_r(const time_t *moment, struct tm *fields)
{
    time_t cycles = *moment / CYCLE_SECONDS - (*moment < 0), moved = *moment - cycles * CYCLE_SECONDS;
    if (gmtime_s(fields, &moved) != 0)
        return NULL;
    fields->tm_year += (int)cycles * CYCLE_YEARS;
    return fields;
}

static const char *read_number(const char *text, int least, int most, int origin, int *field)
{
    const char *start = text;
    int value = 0;
    for (int room = most; room > 0 && isdigit((unsigned char)*text); room /= 10)
        value = value * 10 + *text++ - '0';
    *field = value - origin;
    return text > start && value >= least && value <= most ? text : NULL;
}

static const char *read_name(const char *text, const char *names, int *field)
{
    for (*field = 0; *names; ++*field, names += 3)
        if (_strnicmp(text, names, 3) == 0)
            return text + 3;
    return NULL;
}

static const char *read_field(const char *text, char conversion, struct tm *fields)
{
    switch (conversion) {
    case 'Y':
        return read_number(text, 0, 9999, 1900, &fields->tm_year);
    case 'm':
        return read_number(text, 1, 12, 1, &fields->tm_mon);
    case 'd':
        return read_number(text, 1, 31, 0, &fields->tm_mday);
    case 'H':
        return read_number(text, 0, 23, 0, &fields->tm_hour);
    case 'M':
        return read_number(text, 0, 59, 0, &fields->tm_min);
    case 'S':
        return read_number(text, 0, 60, 0, &fields->tm_sec);
    case 'a':
        return read_name(text, "SunMonTueWedThuFriSat", &fields->tm_wday);
    case 'b':
        return read_name(text, "JanFebMarAprMayJunJulAugSepOctNovDec", &fields->tm_mon);
    default:
        return NULL;
    }
}

char *strptime(const char *text, const char *format, struct tm *fields)
{
    for (; text && *format; format++)
        text = *format == '%' ? read_field(text, *++format, fields) : *text == *format ? text + 1 : NULL;
    return (char *)text;
}

#endif
