/* Many takes in one call, handed to the store STORE_BATCH at a time. */
#include "api/result.h"
#include "api/shortcut/shortcut.h"

struct batch {
    ration_store *store;
    const ration_request *requests;
    ration_result *results;
    ration_status *statuses;
    ration_error *error;
    ration_status first_failure;
    bool degraded;
};

static void report(struct batch *batch, size_t index, ration_status status,
                   const ration_error *error)
{
    if (batch->statuses != NULL)
        batch->statuses[index] = status;
    if (batch->first_failure != RATION_OK)
        return;
    if (status != RATION_OK || (batch->results[index].degraded && !batch->degraded)) {
        *batch->error = *error;
        batch->first_failure = status;
        batch->degraded = true;
    }
}

/* Runs the valid requests from `first` on, up to a store's batch, and returns how many there were.
 * An invalid one is only reported at the front, which keeps the reports in order. */
static size_t run_some(struct batch *batch, size_t first, size_t available)
{
    struct plan plans[STORE_BATCH];
    struct call calls[STORE_BATCH];
    struct answer answers[STORE_BATCH];
    ration_error error;
    const ration_request *requests = batch->requests + first;
    ration_result *results = batch->results + first;

    size_t count = 0;
    for (; count == 0 || (count < available && count < STORE_BATCH); count++) {
        ration_status status = plan_take(&plans[count], batch->store, &requests[count], 0, &error);
        if (status != RATION_OK && count > 0)
            break;
        if (status != RATION_OK) {
            result_void(requests, false, results);
            report(batch, first, status, &error);
            return 1;
        }
        calls[count] = plans[count].call;
        calls[count].peek = plans[count].denied;
    }

    ration_error explained;
    explained.status = RATION_OK;
    batch->store->methods->take_batch(batch->store, calls, count, answers, &explained);
    for (size_t i = 0; i < count; i++) {
        ration_status status = answers[i].status;
        if (status != RATION_OK && status == explained.status)
            error = explained;
        else if (status != RATION_OK)
            (void)fail(&error, status, "a take in a batch failed: %s",
                       ration_status_name(cause_of(status)));
        status = result_build(batch->store, &plans[i], status, &answers[i], &results[i], &error);
        report(batch, first + i, status, &error);
    }
    return count;
}

ration_status ration_take_batch(ration_store *store, const ration_request *requests, size_t count,
                                ration_result *results, ration_status *statuses,
                                ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (count > 0 && (requests == NULL || results == NULL))
        return fail(error, RATION_INVALID, "the requests or the results are NULL");
    struct batch batch = {.store = store,
                          .requests = requests,
                          .results = results,
                          .statuses = statuses,
                          .error = error};
    for (size_t done = 0; done < count;) {
        size_t short_way = shortcut_batch(store, requests + done, count - done, results + done);
        for (size_t i = 0; statuses != NULL && i < short_way; i++)
            statuses[done + i] = RATION_OK;
        done += short_way;
        if (short_way < STORE_BATCH && done < count)
            done += run_some(&batch, done, count - done);
    }
    return batch.first_failure;
}
