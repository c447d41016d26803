#include "wait.h"

#include "clock.h"
#include "errors.h"

/* Those that pcntl_async_signals() would run once the method has returned. */
static bool run_signal_handlers(void)
{
    if (zend_atomic_bool_load_ex(&EG(vm_interrupt)) && zend_interrupt_function != NULL)
        zend_interrupt_function(EG(current_execute_data));
    return EG(exception) == NULL;
}

static bool sleep_unless_interrupted(int64_t duration_us)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t beyond_second_us = until.tv_nsec / 1000 + 1 + duration_us;
    until.tv_sec += beyond_second_us / RATION_SECOND;
    until.tv_nsec = beyond_second_us % RATION_SECOND * 1000;
    while (run_signal_handlers()) {
        if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != EINTR)
            return true;
    }
    return false;
}

static bool pass_time(struct handle *limiter, int64_t duration_us)
{
    if (limiter->clock == NULL)
        return sleep_unless_interrupted(duration_us);
    return clock_call_sleep(limiter, duration_us) && clock_read(limiter);
}

bool take_all(struct handle *limiter, const ration_request *requests, size_t count,
              ration_result *result, ration_result *results, ration_error *error)
{
    if (!clock_read(limiter))
        return false;
    ration_turn turn = {0};
    do {
        if (!succeeded(
                ration_turn_step(limiter->store, requests, count, &turn, result, results, error),
                error))
            return false;
        if (turn.sleep_us == 0)
            return true;
    } while (pass_time(limiter, turn.sleep_us));

    /* What ended the wait is the exception to report, even if the booking has to stand. */
    ration_status status =
        ration_turn_cancel(limiter->store, requests, count, &turn, result, error);
    (void)status;
    return false;
}

bool take_one(struct handle *limiter, const ration_request *request, ration_result *result,
              ration_error *error)
{
    if (request->wait_us > 0)
        return take_all(limiter, request, 1, result, NULL, error);
    return clock_read(limiter) &&
           succeeded(ration_request_take(limiter->store, request, result, error), error);
}
