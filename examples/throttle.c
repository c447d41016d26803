/* A throttle that waits: 2 requests a second, with 100 ms of patience. It makes ten requests, 200
 * ms apart. Copies that run at the same time share the 2. */
#include <ration.h>

#include <stdio.h>
#include <string.h>
#include <threads.h>

static ration_status make_request(ration_store *store, int number, ration_error *error)
{
    const char *key = "throttle";
    ration_rule rule = {.limit = 2, .period_us = RATION_SECOND, .algorithm = RATION_SLIDING};
    ration_result result;
    ration_status status = ration_take(store, key, strlen(key), &rule, 1, &result, error);
    if (status != RATION_OK)
        return status;
    printf("request %d: %s\n", number, result.accepted ? "allowed" : "exceeded");
    if (result.accepted)
        return RATION_OK;

    /* The first take is only there to show the difference: a wait passes at once if it can. */
    int64_t timeout_us = 100 * RATION_MILLISECOND;
    status = ration_wait(store, key, strlen(key), &rule, 1, timeout_us, &result, error);
    if (status == RATION_OK)
        printf("request %d: %s\n", number,
               result.accepted ? "allowed after waiting" : "denied after timeout");
    return status;
}

int main(void)
{
    ration_store *store;
    ration_error error;
    ration_status status = ration_open(NULL, NULL, &store, &error);
    for (int number = 1; number <= 10 && status == RATION_OK; number++) {
        if (number > 1)
            thrd_sleep(&(struct timespec){.tv_nsec = 200 * 1000 * 1000}, NULL);
        status = make_request(store, number, &error);
    }
    if (status != RATION_OK)
        fprintf(stderr, "%s\n", error.message);
    ration_close(store);
    return status != RATION_OK;
}
