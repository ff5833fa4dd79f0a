#include "platform/absence.h"

#include <unistd.h>

#if defined(__linux__)

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/inotify.h>
#include <sys/stat.h>

bool absence_watch_holds(const struct absence_watch *watch, const char *name)
{
    _Alignas(struct inotify_event) char events[4096];
    bool holds = true;
    for (ssize_t len; (len = read(watch->descriptor, events, sizeof events)) > 0;) {
        for (size_t at = 0; at < (size_t)len;) {
            const struct inotify_event *event = (const void *)(events + at);
            /* An event without a name is about a watched folder itself, or says that events were lost. */
            holds &= event->len > 0 && strcasecmp(event->name, name) != 0;
            at += sizeof *event + event->len;
        }
    }
    return holds && errno == EAGAIN;
}

bool absence_watch_start(struct absence_watch *watch, const char *folder, const char *name)
{
    if (watch->descriptor <= 0)
        watch->descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    absence_watch_holds(watch, name);
    for (const char *end = folder + strlen(folder); end; end = memrchr(folder, '/', (size_t)(end - folder))) {
        char path[PATH_MAX];
        struct stat status;
        int len = (int)(end - folder);
        if (snprintf(path, sizeof path, "%.*s/", len, folder) >= PATH_MAX ||
            inotify_add_watch(watch->descriptor, path, IN_CREATE | IN_MOVED_TO | IN_MOVE_SELF | IN_DELETE_SELF) < 0 ||
            snprintf(path, sizeof path, "%.*s/%s", len, folder, name) >= PATH_MAX || lstat(path, &status) == 0)
            return false;
    }
    return true;
}

#else

bool absence_watch_holds(const struct absence_watch *watch, const char *name)
{
    (void)watch;
    (void)name;
    return false;
}

bool absence_watch_start(struct absence_watch *watch, const char *folder, const char *name)
{
    (void)folder;
    return absence_watch_holds(watch, name);
}

#endif

void absence_watch_free(struct absence_watch *watch)
{
    if (watch->descriptor > 0)
        close(watch->descriptor);
}
