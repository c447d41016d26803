/* From calls to the evals that run them. Each function returns an eval to free(), or NULL if there
 * is no memory. */
#ifndef RATION_REQUEST_H
#define RATION_REQUEST_H

#include "store/redis/script/names.h"
#include "store/redis/script/scripts.h"

/* Calls that pass together or not at all. */
struct step {
    const struct call *calls;
    size_t count;
};

/* Takes and peeks, which the server runs in order. Unless they are `thorough` they get the quickest
 * script and name the fewest keys, so one may have to be sent again. A thorough one never has to.
 */
struct eval *request_takes(struct prefix prefix, const struct step *steps, size_t count,
                           bool thorough);
/* Each of the call's limits has a rule. */
struct eval *request_amend(struct prefix prefix, const struct call *call, enum amendment amendment);
/* A duration of 0 lifts the block. */
struct eval *request_block(struct prefix prefix, const struct call *call, int64_t duration_us);
struct eval *request_clear(struct prefix prefix, const struct scope *scope, struct key key,
                           bool with_counter);

/* The first Redis key that an eval for a limit names, by which a proxy would choose its server. */
struct home {
    const struct scope *scope; /* NULL for the key's counter */
    struct key key;
};

/* These two ask which server they reach: by a probe's name, or by that of `home`. The second also
 * names `beside`, which a Cluster refuses unless the two share a slot. */
struct eval *request_probe(struct prefix prefix, uint64_t number);
struct eval *request_identity(struct prefix prefix, struct home home, struct home beside);

/* One page of a walk over the hashes of a scope, or of every policy if that is NULL. */
struct page {
    const struct scope *scope;
    const char *wanted; /* as scripts/scan.lua has it */
    char cursor[sizeof "18446744073709551615"];
    size_t room; /* for the reply */
};

/* A node of a Cluster runs it without a key, and anything else may need one to choose a server. */
struct eval *request_page(struct prefix prefix, const struct page *page, bool with_key);

#endif
