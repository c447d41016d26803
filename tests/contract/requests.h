/* Whole requests to the store under test, in few words. Each function fails the test unless its
 * call succeeds. */
#ifndef TESTS_REQUESTS_H
#define TESTS_REQUESTS_H

#include "contract/subject.h"

/* These have a place for a receipt and for each limit's result. The thread's last 16 stay valid. */
ration_request *request_for(const char *key, const char *rules);
ration_request *request_under(const char *policy, const char *key);
ration_request *request_in_tier(const char *policy, const char *tier, const char *key);

/* These change the request, and return it. There is a cost for each limit. */
#define costing(request, ...) with_costs(request, (const int64_t[RATION_MAX_LIMITS]){__VA_ARGS__})
ration_request *with_costs(ration_request *request, const int64_t costs[RATION_MAX_LIMITS]);
ration_request *waiting(ration_request *request, int64_t wait_us);
ration_request *forced(ration_request *request);

/* A take and a peek. */
ration_result ask(const ration_request *request);
ration_result look(const ration_request *request);

bool refund(const ration_request *request);
bool settle(const ration_request *request);
bool release(const ration_request *request);
bool extend(const ration_request *request);
bool forget(const ration_request *request);

/* The caller frees it. */
ration_group *group_of(const ration_request *requests, size_t count);
/* Returns the group's `done`. */
bool act(ration_group *group, ration_action action);

/* Returns how long the key is blocked now. */
int64_t block(const char *policy, const char *key, int64_t duration_us);
bool unblock(const char *policy, const char *key);
/* How long the key is blocked according to the policy's list; 0 if it is not there. */
int64_t listed_block_us(const char *policy, const char *key);

#endif
