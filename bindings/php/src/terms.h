/* From a method's arguments to a request. Whatever returns false here has thrown. */
#ifndef PHP_RATION_TERMS_H
#define PHP_RATION_TERMS_H

#include <php.h>
#include <ration.h>

/* What the caller asks of one operation: the parameters of Limits::take(). */
struct terms {
    zend_long cost;
    double wait_s;
    bool wait_is_null;
    bool receipt;
    HashTable *costs; /* may be NULL */
    bool force;
    bool headers;
    bool takes;            /* so that a lease needs a receipt */
    bool costs_are_shared; /* by several requests, so that each ignores the others' units */
};

#define DEFAULT_TERMS ((struct terms){.cost = 1, .wait_is_null = true})

#define TERMS_COUNT 6
#define Z_PARAM_TERMS(terms)                                                                       \
    Z_PARAM_LONG((terms).cost)                                                                     \
    Z_PARAM_DOUBLE_OR_NULL((terms).wait_s, (terms).wait_is_null)                                   \
    Z_PARAM_BOOL((terms).receipt)                                                                  \
    Z_PARAM_ARRAY_HT((terms).costs)                                                                \
    Z_PARAM_BOOL((terms).force)                                                                    \
    Z_PARAM_BOOL((terms).headers)

/* What a request points to once it has its terms. */
struct request_room {
    ration_receipt receipt;
    int64_t costs[RATION_MAX_LIMITS];
    ration_result each[RATION_MAX_LIMITS];
};

bool apply_terms(const struct terms *terms, ration_request *request, struct request_room *room);

/* For requests that have had these terms applied: each unit must be one that some of them count. */
bool check_shared_units(const struct terms *terms, const ration_request *requests, size_t count);

/* Points the request at the receipt that `text` spells. */
bool apply_receipt(const zend_string *text, ration_request *request, struct request_room *room);

#endif
