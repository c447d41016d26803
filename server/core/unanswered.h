/* The requests that passed under a policy with `refund` or `count`, until the access log tells what
 * became of them. A log's line names no request, so it stands for the oldest that looks the same.
 * Any thread may use these functions. */
#ifndef SERVER_CORE_UNANSWERED_H
#define SERVER_CORE_UNANSWERED_H

#include "service.h"

#include <sys/queue.h>

/* A request waits for its line in the first. Once it is refunded it is kept in the second. */
enum table { TABLE_WAITING, TABLE_REFUNDED, TABLE_COUNT };

/* What both a gateway and its log tell of a request. */
struct likeness {
    uint64_t hash;   /* of the client, the target, and the headers that such policies' keys have */
    uint64_t method; /* a hash; 0 if it is not known */
};

/* What is left of a group, which takes forty times the memory. */
struct unanswered {
    size_t size;
    struct loaded_config *loaded; /* that its policies belong to */
    ration_address client;
    struct likeness likeness;
    int64_t seen_at_us;
    int refunded_for; /* a status, once it has been */
    char *receipt;    /* "" if there is none */
    TAILQ_ENTRY(unanswered) by_age;
    TAILQ_ENTRY(unanswered) in_bucket;
    size_t count;
    struct part {
        const ration_policy *policy;
        const char *key;
        size_t key_len;
    } parts[];
};

/* The header that a part of a key comes from, or NULL. */
const char *key_part_header(const ration_key_part *part);
/* The request needs a target. */
struct likeness likeness_of(const ration_config *config, const ration_http_request *request,
                            const ration_address *client);

void unanswered_init(void);
/* Remembers those members of an accepted group that see responses. */
void unanswered_add(ration_group *group, struct loaded_config *loaded,
                    const ration_http_request *request);
/* These remove what they return, which may be NULL. The caller puts it back or drops it. */
struct unanswered *unanswered_take(enum table table, struct likeness likeness);
struct unanswered *unanswered_take_older(enum table table, int64_t than_us);
/* One that goes `first` stands before those like it. A table that is full drops its oldest. */
void unanswered_put(struct unanswered *request, bool first);
void unanswered_drop(struct unanswered *request);

#endif
