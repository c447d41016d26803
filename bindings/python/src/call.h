/* One operation on some parts: their requests, with everything that those point at. */
#pragma once

#include "part.h"
#include "store.h"

struct request_room {
    ration_limit limits[RATION_MAX_LIMITS];
    int64_t costs[RATION_MAX_LIMITS];
    ration_result each[RATION_MAX_LIMITS];
    ration_receipt receipt;
};

struct call {
    struct store *store;
    size_t count;
    bool has_receipts;
    /* Three arrays of `count`: in `only`, or in one allocation that starts at `requests`. */
    ration_request *requests;
    ration_result *results;
    struct request_room *rooms;
    ration_turn turn;
    ration_result result;
    ration_error error;
    struct {
        ration_request request;
        ration_result result;
        struct request_room room;
    } only;
};

/* Each request has a cost of 1, its policy's wait and no receipt. The store and the parts must
 * outlive the call, which needs call_clear() even if this fails, with an exception set. */
bool call_init(struct call *call, struct store *store, const struct part *parts, size_t count);
void call_clear(struct call *call);

/* These return false with an exception set. `costs` is a mapping from unit to cost, or None. */
bool call_set_costs(struct call *call, int64_t cost, PyObject *costs);
/* For settling: a unit that `costs` lacks stays unchanged, and so may `cost`. */
bool call_set_real_costs(struct call *call, int64_t cost, PyObject *costs);
bool call_set_receipts(struct call *call, const char *text);
/* Gives every request room for a receipt. */
void call_want_receipts(struct call *call);

/* The shortest lease among its rules; 0 if there is none. */
int64_t call_lease_us(const struct call *call);

/* The Result of what was last done. */
PyObject *call_result(const struct call *call);
