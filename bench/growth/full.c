/* usage: full PATH KEYS
 *
 * Prints the nanoseconds per take in a store of KEYS keys that may not grow: on a new key while it
 * fills, on a live key when it is half full, and the same two once a flood has filled it. */
#include "measure.h"

#define TAKES 1000000

static double on_new_keys(ration_store *store, uint64_t from, uint64_t to, ration_status expected)
{
    int64_t started_ns = now_ns();
    for (uint64_t number = from; number < to; number++)
        need(take_number(store, number) == expected);
    return (double)(now_ns() - started_ns);
}

static double on_live_keys(ration_store *store, uint64_t count)
{
    uint64_t seed = 1;
    int64_t started_ns = now_ns();
    for (int i = 0; i < TAKES; i++)
        need(take_number(store, random_below(&seed, count)) == RATION_OK);
    return (double)(now_ns() - started_ns) / TAKES;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t keys = strtoull(argv[2], NULL, 10);
    char url[4096];
    snprintf(url, sizeof url, "file:%s?keys=%s&max_size=0", argv[1], argv[2]);
    ration_store *store;
    need(ration_open(url, NULL, &store, &error) == RATION_OK);

    double filling_ns = on_new_keys(store, 0, keys / 2, RATION_OK);
    double half_full_ns = on_live_keys(store, keys / 2);
    filling_ns += on_new_keys(store, keys / 2, keys, RATION_OK);
    for (uint64_t number = keys; number < 2 * keys; number++) {
        ration_status status = take_number(store, number);
        need(status == RATION_OK || status == RATION_FULL);
    }
    double refused_ns = on_new_keys(store, 2 * keys, 2 * keys + TAKES, RATION_FULL);
    printf("%.1f %.1f %.1f %.1f\n", filling_ns / (double)keys, half_full_ns, refused_ns / TAKES,
           on_live_keys(store, keys));
    ration_close(store);
    return 0;
}
