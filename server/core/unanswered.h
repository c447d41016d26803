/* The requests that passed under a policy with `refund` or `count`, until the access log tells what
 * became of them. A log's line names no request, so it stands for the oldest that looks the same.
 * Any thread may use the table. */
#ifndef SERVER_CORE_UNANSWERED_H
#define SERVER_CORE_UNANSWERED_H

#include "loaded_config.h"

#include <sys/queue.h>

#define MAX_UNANSWERED_SIZE ((size_t)16 << 20)

/* What both a gateway and its log tell of a request, but for the client. */
struct likeness {
    uint64_t hash;   /* of the target, and of the headers that such policies' keys have */
    uint64_t method; /* a hash; 0 if it is not known */
};

/* What is left of a group, which takes forty times the memory. */
struct unanswered {
    size_t size;
    struct loaded_config *loaded; /* that its policies belong to */
    ration_address client;
    int refunded_for;         /* a status, once it has been */
    char *receipt;            /* "" if there is none */
    struct likeness likeness; /* with the client in its hash */
    int64_t seen_at_us;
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
struct likeness likeness_of(const ration_config *config, const ration_http_request *request);
struct likeness likeness_from(struct likeness likeness, const ration_address *client);

/* NULL without memory. */
struct unanswered_table *unanswered_table_make(void);
void unanswered_table_free(struct unanswered_table *table);

/* Takes it over. One that is put back goes before those like it. Returns how many of the oldest had
 * to be dropped for it. */
size_t unanswered_put(struct unanswered_table *table, struct unanswered *request, bool back);
/* These remove what they return, which may be NULL. */
struct unanswered *unanswered_take(struct unanswered_table *table, struct likeness likeness);
struct unanswered *unanswered_take_older(struct unanswered_table *table, int64_t than_us);

/* Keeps the members of an accepted group that see responses. NULL without memory. */
struct unanswered *unanswered_make(ration_group *group, struct loaded_config *loaded,
                                   struct likeness likeness, int64_t now_us);
/* Frees one that is in no table. */
void unanswered_drop(struct unanswered *request);

#endif
