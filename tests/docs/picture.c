/* Prints the picture in docs/algorithms.md. */
#include <ration.h>

#include <stdio.h>

static const char traffic[] = "|               |||||||||||       |   |   |   |   |   |   ||||||";

static int64_t now_us;

static int64_t read_clock(void *unused)
{
    (void)unused;
    return now_us;
}

static int draw(const char *name, ration_algorithm algorithm)
{
    ration_store *store;
    if (ration_open("memory:", &(ration_options){.now_us = read_clock}, &store, NULL) != RATION_OK)
        return 1;
    ration_rule rule = {.limit = 5, .period_us = 10 * RATION_SECOND, .algorithm = algorithm};
    int failures = 0;
    printf("%-9s", name);
    for (int column = 0; column < (int)sizeof traffic - 1; column++) {
        ration_result result;
        now_us = column * RATION_SECOND / 2;
        if (traffic[column] == '|')
            failures += ration_take(store, "k", 1, &rule, 1, &result, NULL) != RATION_OK;
        putchar(traffic[column] != '|' ? ' ' : result.accepted ? '#' : '.');
    }
    putchar('\n');
    ration_close(store);
    return failures;
}

int main(void)
{
    printf("%-9s%-20s%-20s%-20s%s\n", "seconds", "0", "10", "20", "30");
    printf("%-9s%s\n", "requests", traffic);
    int failures = draw("fixed", RATION_FIXED);
    failures += draw("renew", RATION_RENEW);
    failures += draw("sliding", RATION_SLIDING);
    return failures + draw("bucket", RATION_BUCKET);
}
