/* The subcommands. Each is defined in the file of its name, and listed in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "session.h"

struct command {
    const char *name;
    const char *operands; /* as the help shows them; NULL if it takes none */
    const char *summary;
    const char *help; /* what follows the list of options */
    unsigned options; /* a set of OPTION_BIT() */
    int (*run)(struct session *session);
};

#define STORE_OPTIONS (OPTION_BIT(OPTION_STORE) | OPTION_BIT(OPTION_CONFIG))
#define POLICY_OPTIONS (STORE_OPTIONS | OPTION_BIT(OPTION_POLICY))
#define RULE_OPTIONS (POLICY_OPTIONS | OPTION_BIT(OPTION_TIER))
#define KEY_OPTIONS (RULE_OPTIONS | OPTION_BIT(OPTION_CLIENT))
#define JSON_OPTION OPTION_BIT(OPTION_JSON)
#define ANSWER_OPTIONS (JSON_OPTION | OPTION_BIT(OPTION_QUIET))

extern const struct command take_command;
extern const struct command peek_command;
extern const struct command give_back_command;
extern const struct command settle_command;
extern const struct command release_command;
extern const struct command extend_command;
extern const struct command run_command;
extern const struct command clear_command;
extern const struct command block_command;
extern const struct command unblock_command;
extern const struct command blocks_command;
extern const struct command tier_command;
extern const struct command status_command;
extern const struct command explain_command;
extern const struct command replay_command;
extern const struct command suggest_command;
extern const struct command check_command;
extern const struct command serve_command;
extern const struct command top_command;
extern const struct command stats_command;
extern const struct command resize_command;
extern const struct command verify_command;
extern const struct command purge_command;

#endif
