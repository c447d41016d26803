#include "redis/load.h"

#include "redis/fixture.h"

#include <pthread.h>

#define MOST_THREADS 32

static struct load load;
static ration_request requests[LOAD_KEYS];
static pthread_t threads[MOST_THREADS];
static int thread_count;
static atomic_bool stopping;

const char *load_rule(int key)
{
    /* The bucket takes a day to refill one token. */
    static const char *const rules[] = {"1000000/d", "1000000/d sliding", "1/d bucket burst=24000"};
    return rules[key % 3];
}

static void note(int key, ration_status status, bool accepted, const ration_error *error)
{
    load.accepted[key] += accepted;
    if (status == RATION_OK)
        return;
    load.streak = 0;
    if (load.failed++ == 0)
        load.first_error = *error;
}

static void *keep_taking(void *batches)
{
    while (!stopping) {
        ration_result results[LOAD_KEYS];
        ration_status statuses[LOAD_KEYS];
        ration_error error = {0};
        ration_status status = RATION_OK;
        if (batches != NULL)
            status = ration_take_batch(store, requests, LOAD_KEYS, results, statuses, &error);
        for (int key = 0; key < LOAD_KEYS; key++) {
            if (batches == NULL)
                statuses[key] = ration_request_take(store, &requests[key], &results[key], &error);
            note(key, statuses[key], results[key].accepted, &error);
            status |= statuses[key];
        }
        load.streak += status == RATION_OK;
        /* Leaves the servers some of a small machine. */
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return NULL;
}

const struct load *load_start(int count, const char *prefix)
{
    memset(&load, 0, sizeof load);
    stopping = false;
    for (int key = 0; key < LOAD_KEYS; key++)
        requests[key] = request_of(text_of("%s%d", prefix, key), load_rule(key));
    assert_in_range(count, 1, MOST_THREADS);
    for (thread_count = 0; thread_count < count; thread_count++)
        assert_int_equal(pthread_create(&threads[thread_count], NULL, keep_taking,
                                        thread_count % 2 != 0 ? &load : NULL),
                         0);
    return &load;
}

void load_stop(void)
{
    stopping = true;
    while (thread_count > 0)
        pthread_join(threads[--thread_count], NULL);
}

void load_wait_for_service(void)
{
    load.streak = 0;
    wait_until(load.streak >= 20 * (int64_t)thread_count);
}

void assert_load_exact(void)
{
    if (load.failed > 0)
        fail_test("%d takes failed, first with: %s", (int)load.failed, load.first_error.message);
    for (int key = 0; key < LOAD_KEYS; key++) {
        assert_true(load.accepted[key] > 0);
        assert_int_equal(peek(requests[key].limits->key, load_rule(key)).used, load.accepted[key]);
    }
}
