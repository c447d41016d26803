/* Which subcommands there are, what they take, and their help. */
#ifndef CLI_USAGE_H
#define CLI_USAGE_H

#include <stdio.h>

struct command {
    const char *name;
    const char *operands; /* as the help shows them; NULL if it takes none */
    const char *summary;
    unsigned options; /* OPTION_ bits */
    int (*run)(void);
    const char *help; /* what follows the list of options */
};

/* NULL if there is none of that name. */
const struct command *usage_find(const char *name);

void usage_print_overview(FILE *out);
/* The overview, if `command` is NULL. */
void usage_print_help(const struct command *command);

#endif
