/* What one run of the command works with: its options, policy file, request and store. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "options.h"
#include "report.h"
#include "rules.h"

struct session {
    const char *name; /* of the subcommand */
    struct options options;
    ration_config *config;
    const ration_policy *policy;
    struct rules rules;
    ration_request request;
    ration_result each[RATION_MAX_LIMITS];
    ration_receipt receipt;
    ration_store *store;
    ration_error error;
};

static inline const char *session_option(const struct session *session, enum option_id id)
{
    return session->options.values[id];
}

/* Loads what --config and --policy name, if they were given; one needs the other. */
int session_load_policy(struct session *session);

/* Refuses to go on with both rules and a policy or, if `required`, with neither. */
int session_check_rules(const struct session *session, bool required);

/* Points the request at `key`, under the policy or the rules. */
void session_aim(struct session *session, const char *key, size_t key_len);

/* Makes the request from KEY [RULE...], the first `operand_count` operands, and the options. */
int session_read_request(struct session *session, size_t operand_count, bool rules_required);

/* Opens --store, else the policy file's url, else what the library opens by default. */
int session_open_store(struct session *session);
/* The same for a report on the store, which a mistyped path must not turn into one on a new file.
 */
int session_open_existing_store(struct session *session);

/* The exit status for a call that was given `&session->error`. */
int session_status(const struct session *session, ration_status status);

/* Closes everything. The options stay, and it may be called again. */
void session_end(struct session *session);

#endif
