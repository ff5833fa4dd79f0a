/* What git's configuration says of a checkout: its settings, remotes and content filters. */
#include <libgen.h>
#include <stdlib.h>

#include "platform/platform.h"
#include "process/process.h"
#include "workspace/checkout.h"

/* Whether the key is "section.SUBSECTION.name". Git lists sections and names in lower case. */
static bool split_key(const char *key, const char *section, const char *name, struct str *subsection)
{
    *subsection = str_of(key);
    return str_take_prefix(subsection, section) && str_take_suffix(subsection, name) &&
           str_take_prefix(subsection, ".") && (subsection->len == 0 || str_take_suffix(subsection, "."));
}

const char *checkout_setting(const struct checkout *checkout, const char *section, const char *subsection,
                             const char *key)
{
    struct str middle;
    for (const struct git_setting *setting = checkout->settings; setting; setting = setting->next)
        if (split_key(setting->key, section, key, &middle) && str_is(middle, subsection))
            return setting->value;
    return NULL;
}

const char *checkout_push_remote(const struct checkout *checkout, const char *branch)
{
    const char *name = checkout_setting(checkout, "branch", branch, "pushremote");
    name = name ? name : checkout_setting(checkout, "remote", NULL, "pushdefault");
    return name ? name : checkout_setting(checkout, "branch", branch, "remote");
}

static struct str rewritten(const struct checkout *checkout, struct arena *arena, const char *url)
{
    struct str base, best = STR("");
    size_t longest = 0;
    for (const struct git_setting *setting = checkout->settings; setting; setting = setting->next) {
        if (split_key(setting->key, "url", "insteadof", &base) && str_starts(str_of(url), setting->value) &&
            strlen(setting->value) >= longest) {
            best = base;
            longest = strlen(setting->value);
        }
    }
    return str_of(arena_printf(arena, "%.*s%s", STR_ARG(best), url + longest));
}

/* Splits [user@]host:path, where the host may be in brackets. */
static bool split_scp_style(struct str text, struct str *authority, struct str *path)
{
    size_t at = strcspn(text.data, ":/[");
    if (text.data[at] == '[')
        at += strcspn(text.data + at, "]");
    at += strcspn(text.data + at, ":/");
    *authority = str_head(text, at);
    *path = str_skip(text, at + 1);
    return text.data[at] == ':' && !str_starts(*path, ":") && !str_starts(*path, "//");
}

bool checkout_read_address(const struct checkout *checkout, struct arena *arena, const char *url,
                           struct remote_address *address)
{
    static const char *const schemes[] = {"http://", "https://", "ssh://", "git+ssh://", "ssh+git://", "git://"};
    struct str text = rewritten(checkout, arena, url), authority, path;
    size_t scheme = 0;
    while (scheme < COUNT_OF(schemes) && !str_starts_nocase(text, schemes[scheme]))
        scheme++;
    if (scheme < COUNT_OF(schemes)) {
        path = str_skip(text, strlen(schemes[scheme]));
        authority = str_cut(&path, '/');
    } else if (!split_scp_style(text, &authority, &path)) {
        return false;
    }
    while (str_contains(authority, "@"))
        str_cut(&authority, '@');
    address->scheme = scheme < REMOTE_SSH ? (enum remote_scheme)scheme : REMOTE_SSH;
    struct url parsed;
    /* A password with a bare slash in it spills into the path, and nothing of such a URL is safe to show. */
    if (str_contains(path, "@") ||
        !url_parse(arena, str_of(arena_printf(arena, "%s%.*s", schemes[MIN(scheme, REMOTE_HTTPS)], STR_ARG(authority))),
                   &parsed))
        return false;
    path = url_decode(arena, str_cut(&path, '?'), false);
    while (str_take_prefix(&path, "/") || str_take_suffix(&path, "/"))
        continue;
    str_take_suffix(&path, ".git");
    *address = (struct remote_address){address->scheme, parsed.host, parsed.authority, parsed.port, path};
    return true;
}

static int rank(const char *remote)
{
    return strcmp(remote, "origin") == 0 ? 0 : strcmp(remote, "upstream") == 0 ? 1 : 2;
}

static void add_remote(struct checkout *checkout, const char *name, const char *url)
{
    struct remote *remote = ARENA_NEW(&checkout->arena, struct remote), **slot = &checkout->remotes;
    remote->name = name;
    if (!checkout_read_address(checkout, &checkout->arena, url, &remote->address))
        return;
    while (*slot && rank((*slot)->name) < rank(name))
        slot = &(*slot)->next;
    remote->next = *slot;
    *slot = remote;
}

/* Git fetches from the first of a remote's URLs. */
static bool repeats_a_key(const struct git_setting *setting)
{
    const struct git_setting *earlier = setting->next;
    while (earlier && strcmp(earlier->key, setting->key) != 0)
        earlier = earlier->next;
    return earlier != NULL;
}

static void add_once(struct buf *list, const char *word)
{
    if (!words_contain(argv_of(list), word))
        argv_add(list, WORDS(word));
}

/* The file that a setting came from, and any that it includes: that one may be missing or empty so far. */
static void add_files(struct arena *arena, struct buf *files, const char *origin, const struct git_setting *setting)
{
    struct str condition, path = str_of(setting->value);
    add_once(files, origin);
    if (!split_key(setting->key, "include", "path", &condition) &&
        !split_key(setting->key, "includeif", "path", &condition))
        return;
    const char *folder = str_take_prefix(&path, "~/") ? getenv(platform_home_variable)
                                                      : dirname((char *)arena_cstr(arena, str_of(origin)));
    if (folder)
        add_once(files, path_from(arena, folder, path));
}

const char *const *checkout_read_settings(struct checkout *checkout, struct str listing)
{
    struct arena *arena = &checkout->arena;
    struct buf *files = arena_buf(arena), *filters = arena_buf(arena);
    bool has_own = false;
    while (listing.len > 0) {
        has_own |= str_is(str_cut(&listing, '\0'), "local");
        struct str origin = str_cut(&listing, '\0'), value = str_cut(&listing, '\0'), key = str_cut(&value, '\n');
        struct git_setting *setting =
            ARENA_MAKE(arena, struct git_setting, checkout->settings, arena_cstr(arena, key), arena_cstr(arena, value));
        checkout->settings = setting;
        if (str_take_prefix(&origin, "file:"))
            add_files(arena, files, path_from(arena, checkout->root, origin), setting);
    }
    /* Git silently leaves out the configuration of a repository that it does not trust. */
    if (!has_own)
        checkout->problem = "git does not accept it as a repository. If it belongs to another user, see safe.directory "
                            "in `git help config`.";
    struct str name;
    for (const struct git_setting *setting = checkout->settings; setting; setting = setting->next) {
        if (split_key(setting->key, "remote", "url", &name) && !repeats_a_key(setting))
            add_remote(checkout, arena_cstr(arena, name), setting->value);
        else if (split_key(setting->key, "filter", "clean", &name) ||
                 split_key(setting->key, "filter", "process", &name))
            add_once(filters, arena_cstr(arena, name));
    }
    checkout->filters = argv_of(filters);
    return argv_of(files);
}
