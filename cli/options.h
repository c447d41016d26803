/* Splitting the command line into options and operands. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "ration.h"

enum option_id {
    OPTION_COST,
    OPTION_WAIT,
    OPTION_FORCE,
    OPTION_WANT_RECEIPT,
    OPTION_RECEIPT,
    OPTION_ALL,
    OPTION_FOR,
    OPTION_END,
    OPTION_CLIENT,
    OPTION_HEADER,
    OPTION_KEYS,
    OPTION_LOG_SPACE,
    OPTION_IPV6_PREFIX,
    OPTION_FORMAT,
    OPTION_TRUSTED_PROXIES,
    OPTION_MATCH,
    OPTION_HOST,
    OPTION_POLICY_FILE,
    OPTION_LISTEN,
    OPTION_CONFIG,
    OPTION_POLICY,
    OPTION_TIER,
    OPTION_STORE,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
};
#define OPTION_BIT(id) (1U << (id))

#define MAX_REPEATS 100

struct options {
    const char *values[OPTION_COUNT]; /* NULL if not given, and "" for a flag that is */
    char **operands;                  /* without the subcommand's name; ends in NULL */
    size_t operand_count;
    size_t before_dashes; /* how many operands precede "--"; all of them if there is none */
    /* Every value of the option that may be repeated. No command has two such options. */
    const char *repeats[MAX_REPEATS];
    size_t repeat_count;
};

/* The index in `argv` of the first operand, which names the subcommand; 0 if there is none. */
int options_find_name(int argc, char **argv, bool (*is_command)(const char *word));

/* `words` end in NULL, and are overwritten by the operands. They lack the subcommand's `name`,
 * which is NULL if there was none. */
int options_read(char **words, const char *name, unsigned allowed, struct options *options);

/* Leaves `*number` alone if the option was not given. */
int options_number(const struct options *options, enum option_id id, int64_t max, int64_t *number);

/* Reads `text`, which is the option's value or a part of it. */
int options_number_in(enum option_id id, const char *text, int64_t least, int64_t most,
                      int64_t *number);

/* A URL in the wrong place would be quoted by the message about it, password and all. */
int options_refuse_url(const char *word);

void options_print_help(unsigned allowed);

#endif
