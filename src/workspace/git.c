#include "workspace/git.h"

/* Inherited from a hook or an alias, the first of these would point git at another repository. */
static const char *const common_environment[] = {"GIT_DIR",
                                                 "GIT_WORK_TREE",
                                                 "GIT_COMMON_DIR",
                                                 "GIT_INDEX_FILE",
                                                 "GIT_OBJECT_DIRECTORY",
                                                 "GIT_CONFIG",
                                                 "GIT_DIFF_OPTS",
                                                 "GIT_LITERAL_PATHSPECS",
                                                 "GIT_GLOB_PATHSPECS",
                                                 "GIT_NOGLOB_PATHSPECS",
                                                 "GIT_ICASE_PATHSPECS",
                                                 "GIT_TERMINAL_PROMPT=0",
                                                 "LANGUAGE=C",
                                                 NULL};

/* What git prints is quoted in errors. Each of these overrides color.ui for its own messages. */
static const char *const colour_settings[] = {"ui",   "advice", "branch", "diff",
                                              "push", "remote", "status", "transport"};

/* A partial clone would otherwise fetch what it lacks, through whatever transport program is configured. */
static const char *const read_environment[] = {"GIT_FLUSH=0",         "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1",
                                               "GIT_ALLOW_PROTOCOL=", "GIT_BLANK=",           NULL};
static const char *const read_settings[] = {"core.fsmonitor=false",         "core.hooksPath=/dev/null",
                                            "log.showSignature=false",      "core.quotePath=false",
                                            "i18n.logOutputEncoding=UTF-8", "diff.suppressBlankEmpty=false",
                                            "blame.coloring=none",          "blame.blankBoundary=false",
                                            "diff.autoRefreshIndex=true",   "log.follow=false"};

static const char *const write_environment[] = {
    "GIT_EDITOR=true", "GCM_INTERACTIVE=never", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never",
    "GPG_TTY",         "WAYLAND_DISPLAY",       "DISPLAY",      NULL};

/* No switch turns off filters, or the hooks that newer versions define in configuration; and -c cannot spell a name
 * that holds "=". */
static void blank_programs(struct arena *arena, struct buf *argv, const struct checkout *checkout)
{
    static const char *const filter_keys[] = {"clean", "smudge", "process", "required"};
    for (const char *const *filter = checkout->filters; filter && *filter; filter++)
        for (size_t i = 0; i < COUNT_OF(filter_keys); i++)
            argv_add(argv, WORDS(arena_printf(arena, "--config-env=filter.%s.%s=GIT_BLANK", *filter, filter_keys[i])));
    for (const struct git_setting *setting = checkout->settings; setting; setting = setting->next)
        if (str_starts(str_of(setting->key), "hook.") && str_ends(str_of(setting->key), ".event"))
            argv_add(argv, WORDS(arena_printf(arena, "--config-env=%s=GIT_BLANK", setting->key)));
}

struct process_options git_options(struct arena *arena, const struct checkout *checkout, enum git_mode mode,
                                   const char *const *arguments)
{
    struct buf *argv = arena_buf(arena), *environment = arena_buf(arena);
    argv_add(argv, WORDS("git", "--no-pager"));
    for (size_t i = 0; i < COUNT_OF(colour_settings); i++)
        argv_add(argv, WORDS("-c", arena_printf(arena, "color.%s=false", colour_settings[i])));
    argv_add(environment, common_environment);
    argv_add(environment, mode == GIT_READ ? read_environment : write_environment);
    if (mode == GIT_READ) {
        for (size_t i = 0; i < COUNT_OF(read_settings); i++)
            argv_add(argv, WORDS("-c", read_settings[i]));
        blank_programs(arena, argv, checkout);
    }
    argv_add(argv, arguments);
    return (struct process_options){argv_of(argv), checkout->root, argv_of(environment)};
}
