/* What this run of the command works with: its policy file, request, action and store. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "options.h"

extern struct session {
    ration_config *config;
    const ration_policy *policy;            /* what --policy names, or the tier that --tier does */
    ration_limit limits[RATION_MAX_LIMITS]; /* the rules among the operands */
    size_t limit_count;
    ration_request request;
    ration_action action;
    ration_group *group;
    ration_store *store;
} session;

/* Loads what --config, --policy and --tier name, as far as they are given. */
void session_load(void);

/* For a command that only has to find a policy's keys in the store, before session_load(). The name
 * is enough for that, so without --config an otherwise meaningless policy of that name is made. */
void session_allow_bare_policy(void);

/* What to do about a store file that is missing. Only a command that adds state creates one: an
 * operator's look, as root, must not leave a file that the service cannot open. */
#define CREATE_IT 0
#define FAIL_WITHOUT_IT RATION_OPEN_EXISTING
#define TAKE_IT_FOR_EMPTY RATION_OPEN_NO_CREATE

/* For a take and what follows from it, whose default store is always the caller's own. */
void session_open_own_store(uint32_t flags);
/* For an operator's command: opens --store, else the store on which the policy file is enforced. */
void session_open_store(uint32_t flags);

/* A policy file as it was understood, for the caller to free. */
char *text_of_config(const ration_config *config);

/* Closes everything. It may be called again. */
void session_end(void);

#endif
