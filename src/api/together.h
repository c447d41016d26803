/* One attempt at a take of several requests, all or none. */
#ifndef RATION_TOGETHER_H
#define RATION_TOGETHER_H

#include "store/store.h"

struct attempt {
    const ration_request *requests;
    size_t count;
    int64_t waited_us; /* so far; it shortens each request's wait */
    bool may_cancel;   /* so a booking needs a receipt, even if its request wants none */
    const ration_error
        *failure; /* if set, the store is not asked, and counts as having failed so */

    int64_t ask_again_us; /* after a refusal; 0 if some request cannot pass in time */
    /* After a booking: the request that has it, and its receipt. */
    size_t booked;
    struct receipt booking;
};

/* `results` may be NULL. After a failure it and `result` are zeroed, and nothing is charged. */
ration_status together_take(ration_store *store, struct attempt *attempt, ration_result *result,
                            ration_result *results, ration_error *error);

#endif
