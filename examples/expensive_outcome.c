/* Charging only the expensive outcome: a user may have 3 reports built in an hour, and one that
 * comes from the cache is free.
 *
 *     ./expensive_outcome alice sales sales stock
 */
#include <ration.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Stands for work whose price is known only afterwards. Returns whether it was in the cache. */
static bool fetch_report(char *const *earlier, char *const *report)
{
    bool cached = false;
    for (; earlier < report; earlier++)
        cached |= strcmp(*earlier, *report) == 0;
    printf("%s\n", cached ? "from the cache" : "built");
    return cached;
}

static ration_status serve(ration_store *store, const char *user, char *const *earlier,
                           char *const *report, ration_error *error)
{
    ration_limit limit = {
        .key = user, .key_len = strlen(user), .rule = {.limit = 3, .period_us = RATION_HOUR}};
    ration_receipt receipt;
    ration_request request = {.limits = &limit, .limit_count = 1, .cost = 1, .receipt = &receipt};
    ration_result result;
    ration_status status = ration_request_take(store, &request, &result, error);
    if (status != RATION_OK)
        return status;
    if (!result.accepted) {
        printf("refused for %" PRId64 " s\n", ration_seconds(result.retry_after_us));
        return RATION_OK;
    }
    bool cached = fetch_report(earlier, report);
    /* However long the work took, the receipt refunds this take and no later one. */
    return cached ? ration_request_give_back(store, &request, NULL, error) : RATION_OK;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: expensive_outcome USER REPORT...\n", stderr);
        return 2;
    }
    ration_store *store;
    ration_error error;
    ration_status status = ration_open(NULL, NULL, &store, &error);
    for (int i = 2; i < argc && status == RATION_OK; i++)
        status = serve(store, argv[1], argv + 2, argv + i, &error);
    if (status != RATION_OK)
        fprintf(stderr, "%s\n", error.message);
    ration_close(store);
    return status != RATION_OK;
}
