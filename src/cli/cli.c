/* Reads the command line and runs a command. */
#include "cli/cli.h"

#include <getopt.h>
#include <stdio.h>

#include "base/log.h"
#include "base/suggest.h"
#include "base/version.h"
#include "tools/catalog.h"

enum { MAX_OPTIONS = 48 };

const struct command *const cli_commands[] = {
    &command_stdio, &command_serve, &command_call,  &command_tools,    &command_doctor,
    &command_login, &command_setup, &command_token, &command_complete, NULL};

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

const char *cli_option(const struct command_line *command_line, const char *name)
{
    return json_get_cstr(command_line->options, name);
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

struct engine *cli_engine(const struct command_line *command_line)
{
    struct engine *engine =
        engine_new(command_line->config ? command_line->config : config_load(&command_line->flags), catalog);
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
    printf("\nTo begin, run `" PROGRAM_NAME " login URL`, then `" PROGRAM_NAME " setup CLIENT`.\n");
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
static bool read_options(struct command_line *command_line, int argc, char **argv)
{
    struct option table[MAX_OPTIONS + 1] = {0};
    size_t count = add_options(table, 0, cli_common_options);
    for (size_t i = 0; cli_commands[i]; i++)
        count = add_options(table, count, cli_commands[i]->options);
    command_line->options = json_new(&command_line->arena, JSON_OBJECT);
    opterr = 0;
    for (int index = 0, found; (found = getopt_long(argc, argv, ":h", table, &index)) != -1;) {
        if (found == ':' || found == '?') {
            /* Within a run of short options, optind has not moved on yet. */
            struct str word = str_of(optopt ? arena_printf(&command_line->arena, "-%c", optopt) : argv[optind - 1]);
            /* The value is left out of the message: it may be a secret that was put here by mistake. */
            struct suggestion suggestion = {.given = str_cut(&word, '=')};
            for (size_t i = 0; found == '?' && i < count; i++)
                suggest_offer(&suggestion, str_of(arena_printf(&command_line->arena, "--%s", table[i].name)));
            cli_usage_error("The option %s %s.%s", quoted(&command_line->arena, suggestion.given),
                            found == ':' ? "needs a value" : "is not known in this form",
                            suggest_sentence(&command_line->arena, &suggestion));
            return false;
        }
        const char *name = found == 'h' ? "help" : table[index].name, *earlier = cli_option(command_line, name);
        /* A list given twice adds up, so that a second --exclude-tools does not undo the first. */
        bool adds = earlier && (str_is(str_of(name), "exclude-tools") || str_is(str_of(name), "toolsets"));
        json_set(command_line->options, name,
                 json_new_str(&command_line->arena,
                              str_of(adds ? arena_printf(&command_line->arena, "%s,%s", earlier, optarg) : optarg)));
    }
    command_line->operands = argv + optind;
    command_line->operand_count = argc - optind;
    return true;
}

static bool choose_command(struct command_line *command_line)
{
    command_line->command = cli_commands[0];
    if (command_line->operand_count > 0) {
        struct suggestion suggestion = {.given = str_of(*command_line->operands++)};
        command_line->operand_count--;
        for (size_t i = 1; cli_commands[i]; i++) {
            suggest_offer(&suggestion, str_of(cli_commands[i]->name));
            if (str_is(suggestion.given, cli_commands[i]->name))
                command_line->command = cli_commands[i];
        }
        if (!command_line->command->name) {
            cli_usage_error("There is no command %s.%s", quoted(&command_line->arena, suggestion.given),
                            suggest_sentence(&command_line->arena, &suggestion));
            return false;
        }
    }
    json_each (option, command_line->options) {
        if (!has_option(cli_common_options, option->key) && !has_option(command_line->command->options, option->key)) {
            cli_usage_error("The option --%s belongs to another command.", option->key.data);
            return false;
        }
    }
    return true;
}

static bool set_log_level(const char *name)
{
    int level = words_find_nocase(log_level_names, str_of(name));
    if (level >= 0)
        log_threshold = (enum log_level)level;
    return level >= 0 || !name;
}

static enum exit_code run(struct command_line *command_line, int argc, char **argv)
{
    if (!read_options(command_line, argc, argv))
        return EXIT_USAGE;
    if (cli_option(command_line, "help"))
        return print_help(&command_line->arena);
    if (cli_option(command_line, "version")) {
        cli_print(STR(PROGRAM_NAME " " PROGRAM_VERSION));
        return EXIT_OK;
    }
    if (!choose_command(command_line))
        return EXIT_USAGE;
    if (!set_log_level(cli_option(command_line, "log-level")))
        return cli_usage_error("--log-level takes one of: %s.", words_joined(&command_line->arena, log_level_names));
    command_line->flags =
        (struct config_flags){cli_option(command_line, "config"), cli_option(command_line, "toolsets"),
                              cli_option(command_line, "exclude-tools"), cli_option(command_line, "workspace"),
                              cli_option(command_line, "read-only") != NULL};
    /* A daemon's working directory is an accident of how it was started. */
    if (!command_line->flags.workspace && command_line->command != &command_serve)
        command_line->flags.workspace = ".";
    return command_line->command->run(command_line);
}

enum exit_code cli_main(int argc, char **argv)
{
    struct command_line command_line = {0};
    enum exit_code code = run(&command_line, argc, argv);
    arena_free(&command_line.arena);
    if (code == EXIT_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        log_error("the output could not be written");
        return EXIT_FAILED;
    }
    return code;
}
