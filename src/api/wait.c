/* Takes that wait: a series of attempts, with a sleep after each that is refused or booked. */
#include "api/amend.h"
#include "api/result.h"
#include "api/shortcut/shortcut.h"
#include "api/together.h"

/* What a ration_turn holds. All zeroes is a turn that has not begun. */
struct progress {
    bool begun;
    bool is_booked;
    int64_t began_at_us;
    int64_t slept_us; /* with the sleep that was last asked for */
    size_t booked;    /* the index of the request that has the booking */
    struct receipt booking;
};
_Static_assert(sizeof(struct progress) <= sizeof((ration_turn *)0)->opaque, "it fits a turn");

struct waiter {
    ration_store *store;
    const ration_request *requests;
    size_t count;
    bool may_cancel;
    struct progress progress;
};

/* The sum of the sleeps ends a wait even if an injected clock stands still. */
static int64_t waited_us(const struct waiter *waiter)
{
    const struct progress *progress = &waiter->progress;
    if (!progress->begun)
        return 0;
    return most(clock_now_us(&waiter->store->clock) - progress->began_at_us, progress->slept_us);
}

/* A block that came while the waiter slept holds it up too, and its booking goes back. If the store
 * cannot tell, the booking stands: it was paid for. */
static ration_status booking_is_blocked(const struct waiter *waiter, bool *blocked,
                                        ration_error *error)
{
    const ration_request *request = &waiter->requests[waiter->progress.booked];
    struct plan plan;
    struct answer answer;
    *blocked = false;
    if (request->policy == NULL)
        return RATION_OK;
    ration_error cause;
    ration_status status = plan_peek(&plan, waiter->store, request, &cause);
    if (status == RATION_OK)
        status = waiter->store->methods->take(waiter->store, &plan.call, 1, &answer, &cause);
    *blocked = status == RATION_OK && answer.blocked_us != 0;
    bool can_repeat = status == RATION_BUSY && waiter->may_cancel;
    return can_repeat ? fail(error, status, "%s", cause.message) : RATION_OK;
}

static void finish(const struct waiter *waiter, ration_result *result, ration_result *results)
{
    result->waited_us = waiter->progress.slept_us;
    result->delay_us = 0;
    for (size_t i = 0; results != NULL && i < waiter->count; i++) {
        results[i].waited_us = result->waited_us;
        results[i].delay_us = 0;
    }
}

/* Sets `*sleep_us` to 0 once the results are final. */
static ration_status step(struct waiter *waiter, int64_t *sleep_us, ration_result *result,
                          ration_result *results, ration_error *error)
{
    struct progress *progress = &waiter->progress;
    bool must_ask = true;
    *sleep_us = 0;
    if (!progress->begun &&
        shortcut_all(waiter->store, waiter->requests, waiter->count, result, results))
        return RATION_OK;
    if (progress->is_booked)
        TRY(booking_is_blocked(waiter, &must_ask, error));
    if (progress->is_booked && must_ask)
        (void)amend_undo(waiter->store, &waiter->requests[progress->booked], progress->booking,
                         &(ration_error){0});
    progress->is_booked = false;
    if (must_ask) {
        struct attempt attempt = {.requests = waiter->requests,
                                  .count = waiter->count,
                                  .waited_us = waited_us(waiter),
                                  .may_cancel = waiter->may_cancel};
        TRY(together_take(waiter->store, &attempt, result, results, error));
        *sleep_us = result->accepted ? result->delay_us : attempt.ask_again_us;
        progress->is_booked = result->delay_us != 0;
        progress->booked = attempt.booked;
        progress->booking = attempt.booking;
    }
    if (*sleep_us == 0) {
        finish(waiter, result, results);
    } else if (!progress->begun) {
        progress->begun = true;
        progress->began_at_us = clock_now_us(&waiter->store->clock);
    }
    progress->slept_us += *sleep_us;
    return RATION_OK;
}

ration_status ration_take_all(ration_store *store, const ration_request *requests, size_t count,
                              ration_result *result, ration_result *results, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct waiter waiter = {.store = store, .requests = requests, .count = count};
    for (;;) {
        int64_t sleep_us;
        ration_status status = step(&waiter, &sleep_us, result, results, error);
        if (status != RATION_OK)
            result_void(NULL, false, result);
        if (sleep_us == 0)
            return status;
        clock_sleep(&store->clock, sleep_us);
    }
}

ration_status ration_request_take(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    return request == NULL || request->wait_us == 0
               ? ration_request_book(store, request, result, error)
               : ration_take_all(store, request, 1, result, NULL, error);
}

ration_status ration_wait(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, int64_t wait_us,
                          ration_result *result, ration_error *error)
{
    struct lone_request lone;
    ration_status status = lone_request_make(&lone, key, key_len, rule, cost, error);
    lone.request.wait_us = wait_us;
    if (status == RATION_OK)
        return ration_request_take(store, &lone.request, result, error);
    result_void(NULL, false, result);
    return status;
}

static ration_status resume(struct waiter *waiter, const ration_turn *turn,
                            const ration_result *result, ration_error *error)
{
    if (turn == NULL || result == NULL)
        return fail(error, RATION_INVALID, "the turn or the result is NULL");
    memcpy(&waiter->progress, turn->opaque, sizeof waiter->progress);
    if (waiter->progress.is_booked &&
        (waiter->requests == NULL || waiter->progress.booked >= waiter->count))
        return fail(error, RATION_INVALID, "a turn's steps must all have the same requests");
    return RATION_OK;
}

ration_status ration_turn_step(ration_store *store, const ration_request *requests, size_t count,
                               ration_turn *turn, ration_result *result, ration_result *results,
                               ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct waiter waiter = {store, requests, count, .may_cancel = true};
    TRY(resume(&waiter, turn, result, error));
    ration_status status = step(&waiter, &turn->sleep_us, result, results, error);
    memcpy(turn->opaque, &waiter.progress, sizeof waiter.progress);
    return status;
}

ration_status ration_turn_cancel(ration_store *store, const ration_request *requests, size_t count,
                                 ration_turn *turn, ration_result *result, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct waiter waiter = {store, requests, count, .may_cancel = true};
    TRY(resume(&waiter, turn, result, error));
    *turn = (ration_turn){0};
    if (!waiter.progress.is_booked)
        return RATION_OK;
    result->accepted = false;
    result->remaining = 0;
    result->retry_after_us = result->delay_us;
    result->reset_in_us += result->delay_us;
    result->delay_us = 0;
    const ration_request *request = &requests[waiter.progress.booked];
    if (request->receipt != NULL)
        *request->receipt = (ration_receipt){0};
    return amend_undo(store, request, waiter.progress.booking, error);
}
