/* Reads the command line and runs a command. */
#include "cli/cli.h"

#include <getopt.h>
#include <stdio.h>

#include "base/log.h"
#include "base/suggest.h"
#include "base/version.h"
#include "tools/catalog.h"

enum { MAX_OPTIONS = 48 };

const struct command *const cli_commands[] = {&command_stdio, &command_serve,    &command_call,
                                              &command_tools, &command_doctor,   &command_setup,
                                              &command_token, &command_complete, NULL};

const struct cli_option cli_common_options[] = {
    {"config", "FILE", "the configuration file"},
    {"toolsets", "LIST", "list exactly these toolsets, or \"all\""},
    {"exclude-tools", "LIST", "turn these tools off"},
    {"read-only", NULL, "allow no changes"},
    {"workspace", "DIR", "the git checkout to work in"},
    {"log-level", "LEVEL", "error, warn, info or debug"},
    {"version", NULL, "print the version"},
    {"help", NULL, "print this help"},
    {0},
};

const char *cli_option(const struct invocation *invocation, const char *name)
{
    return json_get_cstr(invocation->options, name);
}

enum exit_code cli_usage_error(const char *format, ...)
{
    struct buf message = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&message, format, arguments);
    va_end(arguments);
    log_error("%s See " PROGRAM_NAME " --help.", buf_cstr(&message));
    buf_free(&message);
    return EXIT_USAGE;
}

struct engine *cli_engine(const struct invocation *invocation)
{
    struct engine *engine = engine_new(config_load(&invocation->flags), catalog);
    if (!engine->config->error)
        return engine;
    log_error("%s", engine->config->error);
    engine_release(engine);
    return NULL;
}

void cli_print(struct str text)
{
    (void)fwrite(text.data, 1, text.len, stdout);
    if (!str_ends(text, "\n"))
        (void)putchar('\n');
}

static void print_options(struct arena *arena, const struct cli_option *option, int indent)
{
    for (; option && option->name; option++)
        printf("%*s%-*s %s\n", indent, "", 30 - indent,
               arena_printf(arena, "--%s %s", option->name, option->value ? option->value : ""), option->help);
}

static enum exit_code print_help(struct arena *arena)
{
    printf("Usage: " PROGRAM_NAME " [COMMAND] [OPTION...]\n\nAn MCP server for Forgejo and Gitea.\n\nCommands:\n");
    for (size_t i = 0; cli_commands[i]; i++) {
        const struct command *command = cli_commands[i];
        if (!command->summary)
            continue;
        printf("  %-28s %s\n",
               arena_printf(arena, "%s %s", command->name ? command->name : "(none)", command->operands),
               command->summary);
        print_options(arena, command->options, 6);
    }
    printf("\nOptions for every command:\n");
    print_options(arena, cli_common_options, 2);
    printf("\nThe quickest configuration is FORGEJO_BASE_URL with FORGEJO_TOKEN or FORGEJO_TOKEN_FILE.\n");
    return EXIT_OK;
}

static bool has_option(const struct cli_option *option, struct str name)
{
    while (option && option->name && !str_is(name, option->name))
        option++;
    return option && option->name;
}

static size_t add_options(struct option *table, size_t count, const struct cli_option *option)
{
    for (; option && option->name && count < MAX_OPTIONS; option++)
        table[count++] = (struct option){option->name, option->value ? required_argument : no_argument};
    return count;
}

/* Options may come before the command's name, so those of every command are read, and checked once it is known. */
static bool read_options(struct invocation *invocation, int argc, char **argv)
{
    struct option table[MAX_OPTIONS + 1] = {0};
    size_t count = add_options(table, 0, cli_common_options);
    for (size_t i = 0; cli_commands[i]; i++)
        count = add_options(table, count, cli_commands[i]->options);
    invocation->options = json_new(&invocation->arena, JSON_OBJECT);
    opterr = 0;
    for (int index = 0, found; (found = getopt_long(argc, argv, ":h", table, &index)) != -1;) {
        if (found == ':' || found == '?') {
            /* Within a run of short options, optind has not moved on yet. */
            struct str word = str_of(optopt ? arena_printf(&invocation->arena, "-%c", optopt) : argv[optind - 1]);
            /* The value is left out of the message: it may be a secret that was put here by mistake. */
            struct suggestion suggestion = {.given = str_cut(&word, '=')};
            for (size_t i = 0; found == '?' && i < count; i++)
                suggest_offer(&suggestion, str_of(arena_printf(&invocation->arena, "--%s", table[i].name)));
            cli_usage_error("The option %s %s.%s", quoted(&invocation->arena, suggestion.given),
                            found == ':' ? "needs a value" : "is not known in this form",
                            suggest_sentence(&invocation->arena, &suggestion));
            return false;
        }
        const char *name = found == 'h' ? "help" : table[index].name, *earlier = cli_option(invocation, name);
        /* A list given twice adds up, so that a second --exclude-tools does not undo the first. */
        bool adds = earlier && (str_is(str_of(name), "exclude-tools") || str_is(str_of(name), "toolsets"));
        json_set(invocation->options, name,
                 json_new_str(&invocation->arena,
                              str_of(adds ? arena_printf(&invocation->arena, "%s,%s", earlier, optarg) : optarg)));
    }
    invocation->operands = argv + optind;
    invocation->operand_count = argc - optind;
    return true;
}

static bool choose_command(struct invocation *invocation)
{
    invocation->command = cli_commands[0];
    if (invocation->operand_count > 0) {
        struct suggestion suggestion = {.given = str_of(*invocation->operands++)};
        invocation->operand_count--;
        for (size_t i = 1; cli_commands[i]; i++) {
            suggest_offer(&suggestion, str_of(cli_commands[i]->name));
            if (str_is(suggestion.given, cli_commands[i]->name))
                invocation->command = cli_commands[i];
        }
        if (!invocation->command->name) {
            cli_usage_error("There is no command %s.%s", quoted(&invocation->arena, suggestion.given),
                            suggest_sentence(&invocation->arena, &suggestion));
            return false;
        }
    }
    json_each (option, invocation->options) {
        if (!has_option(cli_common_options, option->key) && !has_option(invocation->command->options, option->key)) {
            cli_usage_error("The option --%s belongs to another command.", option->key.data);
            return false;
        }
    }
    return true;
}

static bool set_log_level(const char *name)
{
    for (enum log_level level = LOG_ERROR; log_level_names[level]; level++) {
        if (str_is_nocase(str_of(name), log_level_names[level])) {
            log_threshold = level;
            return true;
        }
    }
    return name == NULL;
}

static enum exit_code run(struct invocation *invocation, int argc, char **argv)
{
    if (!read_options(invocation, argc, argv))
        return EXIT_USAGE;
    if (cli_option(invocation, "help"))
        return print_help(&invocation->arena);
    if (cli_option(invocation, "version")) {
        cli_print(STR(PROGRAM_NAME " " PROGRAM_VERSION));
        return EXIT_OK;
    }
    if (!choose_command(invocation))
        return EXIT_USAGE;
    if (!set_log_level(cli_option(invocation, "log-level")))
        return cli_usage_error("--log-level takes one of: %s.", words_joined(&invocation->arena, log_level_names));
    invocation->flags = (struct config_flags){
        cli_option(invocation, "config"), cli_option(invocation, "toolsets"), cli_option(invocation, "exclude-tools"),
        cli_option(invocation, "workspace"), cli_option(invocation, "read-only") != NULL};
    /* A daemon's working directory is an accident of how it was started. */
    if (!invocation->flags.workspace && invocation->command != &command_serve)
        invocation->flags.workspace = ".";
    return invocation->command->run(invocation);
}

enum exit_code cli_main(int argc, char **argv)
{
    struct invocation invocation = {0};
    enum exit_code code = run(&invocation, argc, argv);
    arena_free(&invocation.arena);
    if (code == EXIT_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        log_error("the output could not be written");
        return EXIT_FAILED;
    }
    return code;
}
