/* What one run of the command works with: its options, policy file, request, action and store. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "options.h"
#include "report.h"
#include "rules.h"

struct session {
    const char *name; /* of the subcommand */
    struct options options;
    ration_config *config;
    const ration_policy *policy; /* what --policy names, or the tier that --tier does */
    struct rules rules;
    ration_request request;
    ration_address client;
    char client_key[RATION_TEXT_SIZE];
    ration_header headers[MAX_REPEATS];
    char units[MAX_REPEATS][RATION_UNIT_SIZE + 1]; /* one too long stays unknown when it is cut */
    ration_cost costs[MAX_REPEATS];
    ration_action action;
    ration_group *group;
    ration_store *store;
    ration_error error;
};

static inline const char *session_option(const struct session *session, enum option_id id)
{
    return session->options.values[id];
}

/* Loads what --config names, if it was given. */
int session_load_config(struct session *session);
/* The same, with what --policy and --tier name. Each of --config and --policy needs the other. */
int session_load_policy(struct session *session);

/* The same for a command to which --config without --policy means every policy. */
int session_load_any_policy(struct session *session);

/* session_load_policy() for a command that only has to find a policy's keys in the store. Its name
 * is enough for that, so without --config an otherwise meaningless policy of that name is made. */
int session_name_policy(struct session *session);

/* Refuses to go on with both rules and a policy or, if `required`, with neither. */
int session_check_rules(const struct session *session, bool required);

/* Points the request at `key`, under the policy, the rules or neither. */
void session_aim(struct session *session, const char *key, size_t key_len);

/* What to do about a store file that is missing. Only a command that adds state creates one: an
 * operator's look, as root, must not leave a file that the service cannot open. */
enum if_missing {
    CREATE_IT = 0,
    FAIL_WITHOUT_IT = RATION_OPEN_EXISTING,
    TAKE_IT_FOR_EMPTY = RATION_OPEN_NO_CREATE
};

/* For an operator's command: opens --store, else the store on which the policy file is enforced. */
int session_open_store(struct session *session, enum if_missing if_missing);
/* The same, and moves the secret keys that format 2 left in it to their digests. */
int session_open_store_to_tidy(struct session *session);
/* For a take and what follows from it, whose default store is always the caller's own. */
int session_open_own_store(struct session *session, enum if_missing if_missing);

/* The exit status for a call that was given `&session->error`. */
int session_status(const struct session *session, ration_status status);

/* Closes everything. The options stay, and it may be called again. */
void session_end(struct session *session);

#endif
