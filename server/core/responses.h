/* Applies `refund` and `count`: a thread follows the access log, and finishes the group of the
 * request that each line stands for. */
#ifndef SERVER_CORE_RESPONSES_H
#define SERVER_CORE_RESPONSES_H

#include "loaded_config.h"

/* Returns NULL and sets errno if it fails. It follows no log yet. */
struct responses *responses_start(ration_store *store);
/* Reads what the log has by now. NULL is ignored. */
void responses_stop(struct responses *responses);

/* Goes over to the file's access_log, if that is another. It is RATION_INVALID, and nothing
 * changes, if that leaves a policy with no way to learn its responses or their keys. */
ration_status responses_follow(struct responses *responses, const ration_config *config,
                               ration_error *error);

/* Remembers the group of a request that has passed, which has a method, a target and headers. */
void responses_expect(struct responses *responses, ration_group *group,
                      struct loaded_config *loaded, const ration_http_request *request);

struct response_counts {
    bool log_is_readable; /* or is not needed */
    uint64_t read;        /* requests whose line was found */
    uint64_t missed;      /* and those that were forgotten first */
};

struct response_counts responses_count(const struct responses *responses);

#endif
