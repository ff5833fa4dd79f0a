/* What the sources take from glibc, for the C libraries that lack it. A release build includes this ahead of every
 * file, and puts empty headers in the place of missing ones, so the sources need no conditions of their own. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

/* These are missing on some systems, and slow on the others. */
#include "platform/search.h"
#define memchr search_byte
#define memrchr search_last_byte
#define memmem search_bytes
#define strcasestr search_nocase

#ifndef __linux__
#define mempcpy(to, from, len) ((void *)((char *)memcpy(to, from, len) + (len)))
/* Every supported processor is little-endian. */
#define le64toh(value) ((uint64_t)(value))
#define htole32(value) ((uint32_t)(value))
#endif

#ifdef __APPLE__
extern char **environ;
#endif

#ifdef _WIN32
/* The parts of windows.h that these leave out define many ordinary words as macros. */
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOUSER
#define NOSERVICE

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/types.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#undef PATH_MAX
#define PATH_MAX 4096
#define O_CLOEXEC _O_NOINHERIT
/* A user's folders are private already, and their files inherit that. */
#define mkdir(path, mode) _mkdir(path)
/* The result has "/" between its parts. `resolved` must not be NULL. */
char *realpath(const char *path, char *resolved);
/* Unlike the real one, this moves the file's position. */
ssize_t pread(int file, void *space, size_t size, int64_t offset);

#define FNM_CASEFOLD 1
#define FNM_NOMATCH 1
/* Knows *, ?, [...] and backslashes. */
int fnmatch(const char *pattern, const char *text, int flags);

#define timegm utc_seconds
#define gmtime_r utc_fields
time_t timegm(struct tm *fields);
struct tm *gmtime_r(const time_t *moment, struct tm *fields);
/* Knows %Y, %m, %d, %H, %M and %S, and %a and %b in their short forms. */
char *strptime(const char *text, const char *format, struct tm *fields);

#define IN_LOOPBACKNET 127

/* Windows has no limit on a process's sockets. */
typedef uint64_t rlim_t;
struct rlimit {
    rlim_t rlim_cur, rlim_max;
};
#define getrlimit(resource, limit) ((void)(*(limit) = (struct rlimit){UINT64_MAX, UINT64_MAX}))
#define setrlimit(resource, limit) 0
#endif
