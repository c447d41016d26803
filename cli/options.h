/* The command line, split into options and operands. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "report.h"

enum option {
    OPTION_COST = 1 << 0,
    OPTION_WAIT = 1 << 1,
    OPTION_FORCE = 1 << 2,
    OPTION_WANT_RECEIPT = 1 << 3,
    OPTION_RECEIPT = 1 << 4,
    OPTION_ALL = 1 << 5,
    OPTION_FOR = 1 << 6,
    OPTION_END = 1 << 7,
    OPTION_CLIENT = 1 << 8,
    OPTION_HEADER = 1 << 9,
    OPTION_KEYS = 1 << 10,
    OPTION_LOG_SPACE = 1 << 11,
    OPTION_IPV6_PREFIX = 1 << 12,
    OPTION_FORMAT = 1 << 13,
    OPTION_TRUSTED_PROXIES = 1 << 14,
    OPTION_MATCH = 1 << 15,
    OPTION_HOST = 1 << 16,
    OPTION_POLICY_FILE = 1 << 17,
    OPTION_LISTEN = 1 << 18,
    OPTION_CONFIG = 1 << 19,
    OPTION_POLICY = 1 << 20,
    OPTION_TIER = 1 << 21,
    OPTION_STORE = 1 << 22,
    OPTION_JSON = 1 << 23,
    OPTION_QUIET = 1 << 24,
    OPTION_HELP = 1 << 25,
    OPTION_VERSION = 1 << 26,
};

#define MAX_REPEATS 100

extern struct options {
    const char *command; /* the subcommand's name; NULL if there is none */
    char **operands;     /* without that name; ends in NULL */
    size_t operand_count;
    size_t before_dashes; /* how many operands precede "--"; all of them if there is none */
    /* Every value of the option that may be repeated. No command has two such options. */
    const char *repeats[MAX_REPEATS];
    size_t repeat_count;
} options;

/* The index in `argv` of the first operand, which names the subcommand; 0 if there is none. */
int options_find_name(int argc, char **argv, bool (*is_command)(const char *word));

/* `words` end in NULL, lack the subcommand's name, and are overwritten by the operands. */
void options_read(char **words, unsigned allowed);

/* NULL if it was not given. */
const char *option_value(enum option id);
/* Whether any of these was given. */
bool has_option(unsigned ids);

/* Reads `text`, which is the option's value or a part of it. */
int64_t option_number(enum option id, const char *text, int64_t least, int64_t most);
/* As must(), for a call that was given the option's value. */
void option_check(enum option id, ration_status status);

void options_print_help(unsigned allowed);

#endif
