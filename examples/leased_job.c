/* A job of which at most three copies run at once. It extends its lease after each step, so a copy
 * that hangs or dies gives up its place within a minute. */
#include <ration.h>

#include <stdio.h>
#include <string.h>

#define STEPS 3

/* Stands for a piece of work that takes well under one lease. */
static void do_step(int step)
{
    printf("step %d\n", step);
}

static ration_status work(ration_store *store, const ration_request *request, ration_error *error)
{
    ration_status status = RATION_OK;
    bool held = true;
    for (int step = 1; step <= STEPS && held && status == RATION_OK; step++) {
        do_step(step);
        status = ration_request_extend(store, request, &held, error);
    }
    if (status == RATION_OK && !held)
        puts("stopped: the lease was lost");
    return status;
}

static ration_status run_job(ration_store *store, ration_error *error)
{
    ration_rule rule = {.limit = 3, .period_us = RATION_MINUTE, .algorithm = RATION_CONCURRENT};
    ration_limit limit = {.key = "exports", .key_len = strlen("exports"), .rule = rule};
    ration_receipt receipt;
    ration_request request = {.limits = &limit, .limit_count = 1, .cost = 1, .receipt = &receipt};
    ration_result result;
    ration_status status = ration_request_take(store, &request, &result, error);
    if (status != RATION_OK)
        return status;
    if (!result.accepted) {
        puts("three exports are running already");
        return RATION_OK;
    }
    status = work(store, &request, error);
    /* Also after a failure, whose message is then the one to keep. */
    ration_status released =
        ration_request_release(store, &request, NULL, status == RATION_OK ? error : NULL);
    return status != RATION_OK ? status : released;
}

int main(void)
{
    ration_store *store;
    ration_error error;
    ration_status status = ration_open(NULL, NULL, &store, &error);
    if (status == RATION_OK)
        status = run_job(store, &error);
    if (status != RATION_OK)
        fprintf(stderr, "%s\n", error.message);
    ration_close(store);
    return status != RATION_OK;
}
