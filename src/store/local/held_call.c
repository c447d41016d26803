#include "store/local/held_call.h"

#include "store/local/space/reclaim.h"

#define MAX_KEYS_HELD (RATION_MAX_REQUESTS * RATION_MAX_LIMITS)

struct run {
    struct held_call held[RATION_MAX_REQUESTS];
    size_t count;
    bool at_once;
    struct lock_set locks;
    held_work *work;
    void *context;
};

static ration_status run_once(struct table *table, struct run *run, struct shortfall *shortfall,
                              ration_error *error)
{
    shortfall->of_log_space = false;
    TRY(lock_set_enter(&run->locks, table, run->at_once, error));
    ration_status status = run->work(run->held, run->count, run->context, shortfall, error);
    lock_set_leave(&run->locks);
    return status;
}

static ration_status run_with_log_space(struct table *table, struct run *run, ration_error *error)
{
    struct shortfall shortfall = {0};
    ration_status status = run_once(table, run, &shortfall, error);
    /* Each round may find the next of the chunks that the limits and their receipts need. */
    for (size_t rounds = 2 * RATION_MAX_LIMITS;
         shortfall.of_log_space && rounds > 0 && log_space_reclaim(table, run->at_once); rounds--) {
        status = run_once(table, run, &shortfall, error);
        if (run->at_once && shortfall.of_log_space)
            return fail(error, RATION_BUSY, "log space has to be reclaimed first");
    }
    shortfall.is_final = true;
    return shortfall.of_log_space ? run_once(table, run, &shortfall, error) : status;
}

ration_status held_calls_run(struct table *table, const struct call *calls, size_t count,
                             held_work *work, void *context, ration_error *error)
{
    struct held_key keys[MAX_KEYS_HELD];
    struct place places[MAX_KEYS_HELD];
    struct run run;
    run.count = count;
    run.at_once = calls->at_once;
    run.work = work;
    run.context = context;
    struct held_key *key = keys;
    for (size_t i = 0; i < count; i++) {
        const struct call *call = &calls[i];
        run.held[i] = (struct held_call){call, key};
        if (call->key != NULL)
            key++->hash = table_hash(table, call->scope, call->key, call->key_len);
        for (size_t j = 0; call->key == NULL && j < call->count; j++)
            key++->hash =
                table_hash(table, call->scope, call->limits[j].key, call->limits[j].key_len);
    }
    run.locks =
        (struct lock_set){.keys = keys, .key_count = (size_t)(key - keys), .places = places};

    /* A failure that a later round overcomes must not replace the caller's message. */
    ration_error cause;
    ration_status status = run_with_log_space(table, &run, &cause);
    if (status != RATION_OK)
        *error = cause;
    return status;
}
