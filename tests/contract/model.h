/* A reference model of the limiter, as plain as it can be: lists searched from end to end, and no
 * code shared with the library. It speaks the public API's types. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "ration.h"

/* All of a policy's tiers have the same one. */
struct model_policy {
    const char *name;
    int64_t penalty_us[3];
    size_t penalty_count;
    int64_t penalty_memory_us;
};

/* Keys are C strings. */
struct model_request {
    const struct model_policy *policy; /* or NULL */
    const char *key;                   /* under a policy, that of every limit */
    ration_limit limits[RATION_MAX_LIMITS];
    int64_t costs[RATION_MAX_LIMITS];
    size_t count;
    int64_t wait_us;
    bool force;
    int receipt; /* a number that the caller picks; 0 for none */
    /* The requests that it passes together with, itself among them; NULL if it is by itself. */
    const struct model_request *company;
    size_t company_size;
};

struct model_answer {
    ration_result result;
    ration_result each[RATION_MAX_LIMITS];
};

/* On Redis, a counter's period is rounded up to a millisecond. */
void model_reset(bool like_redis);
void model_set_time(int64_t unix_time_us);

/* Requests that pass together or not at all. Only one by itself is booked. */
ration_result model_take(const struct model_request *requests, size_t count, bool peek,
                         struct model_answer *answers);

bool model_give_back(const struct model_request *request);
ration_status model_give_back_without_rule(const char *key, int64_t cost, bool *refunded);
bool model_settle(const struct model_request *request);
bool model_release(const struct model_request *request);
bool model_extend(const struct model_request *request);

/* `spent` has what charges have counted since the take, for each limit: RATION_UNCHANGED at first.
 * The request's costs are the take's. Finishing returns whether every lease was still held. */
void model_charge(const struct model_request *request, int64_t *spent, const char *unit,
                  int64_t cost);
bool model_finish(const struct model_request *request, const int64_t *spent);

/* A store may or may not count a key of which only receipts are left, or a block that has ended. */
enum model_found { FOUND_NOTHING, FOUND_TRACES, FOUND_STATE };
enum model_found model_look_for(const struct model_policy *policy, const char *key);
enum model_found model_forget_key(const struct model_policy *policy, const char *key);
enum model_found model_forget(const struct model_request *request);

/* `policy` is NULL for a key under plain rules. The first two return how long it is blocked. */
int64_t model_blocked_us(const struct model_policy *policy, const char *key);
int64_t model_block(const struct model_policy *policy, const char *key, int64_t duration_us);
bool model_unblock(const struct model_policy *policy, const char *key);

#endif
