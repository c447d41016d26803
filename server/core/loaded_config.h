/* One reading of the policy file. A reload publishes a new edition; a request keeps the one that it
 * began with, and the last holder frees it. */
#ifndef CLI_SERVE_EDITION_H
#define CLI_SERVE_EDITION_H

#include "meter.h"

struct served_policy {
    const ration_policy *policy;
    struct meter *meter;
    char *quotas; /* the value of RateLimit-Policy */
};

struct edition {
    _Atomic size_t holders;
    ration_config *config;
    const ration_server_settings *settings;
    size_t policy_count;
    struct served_policy policies[];
};

/* Takes over `config`, even when it fails for lack of memory. The caller holds the result. */
struct edition *edition_make(ration_config *config, size_t worker_count);

/* Makes an edition the current one; NULL once the workers have stopped. */
void edition_publish(struct edition *edition);

/* Swaps `*held`, which may be NULL, for the current edition. */
void edition_refresh(struct edition **held);

void edition_release(struct edition *edition);

/* NULL, with an error, if there is none of that name. */
const struct served_policy *edition_policy(const struct edition *edition, const char *name,
                                           ration_error *error);

#endif
