/* The commands, and what they share. */
#pragma once

#include "engine/engine.h"

enum exit_code { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* A table ends with an empty row. */
struct cli_option {
    const char *name;
    const char *value; /* what the value is called, or NULL for a switch */
    const char *help;
};

struct command_line {
    struct arena arena;
    const struct command *command;
    struct config_flags flags;
    struct config *config; /* for cli_engine to take over in place of loading one; usually NULL */
    struct json *options;  /* by name; a switch has "" as its value */
    char **operands;       /* what follows the command's name */
    int operand_count;
};

struct command {
    const char *name;               /* NULL for the one that runs when none is named */
    const char *operands, *summary; /* without a summary it is not for people, and the help leaves it out */
    const struct cli_option *options;
    enum exit_code (*run)(struct command_line *command_line);
};

extern const struct command command_stdio, command_serve, command_call, command_tools, command_doctor, command_setup,
    command_login, command_token, command_complete;
/* NULL-terminated; the first is the one without a name. */
extern const struct command *const cli_commands[];
extern const struct cli_option cli_common_options[];

enum exit_code cli_main(int argc, char **argv);

/* An option's value, or NULL when it was not given. */
const char *cli_option(const struct command_line *command_line, const char *name);
/* Prints the message and where to find help. */
enum exit_code cli_usage_error(const char *format, ...) PRINTF_LIKE(1);
/* Loads the configuration. NULL after logging what is wrong with it. */
struct engine *cli_engine(const struct command_line *command_line);
/* Writes to standard output, with a line break unless the text ends in one. */
void cli_print(struct str text);
