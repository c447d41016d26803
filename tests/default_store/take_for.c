/* usage: take_for USER_ID URL
 * Opens the store as a master process does for its workers, and prints what a take has used. */
#include "ration.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    ration_options options = {.user_id = strtoul(argv[1], NULL, 10)};
    ration_rule rule = {.limit = 100, .period_us = RATION_HOUR};
    ration_store *store;
    ration_result result;
    ration_error error;
    if (ration_open(argv[2], &options, &store, &error) == RATION_OK &&
        ration_take(store, "key", 3, &rule, 1, &result, &error) == RATION_OK)
        printf("%lld\n", (long long)result.used);
    else
        puts(error.message);
    ration_close(store);
    return 0;
}
