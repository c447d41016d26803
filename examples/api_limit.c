/* An API limit with 429 and Retry-After. This is a CGI program: every request is a process of its
 * own, and they still share one count for each client.
 *
 *     REMOTE_ADDR=192.0.2.7 ./api_limit
 */
#include <ration.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ration_status take_for_client(ration_store *store, const char *client, ration_result *result,
                                     ration_error *error)
{
    ration_address address;
    ration_status status = ration_address_parse(client, strlen(client), &address, error);
    if (status != RATION_OK)
        return status;
    /* An IPv6 client owns a whole /64, and would otherwise have a limit for each address in it. */
    char key[RATION_TEXT_SIZE];
    size_t key_len = ration_address_key(&address, 64, key);
    ration_rule rule = {.limit = 100, .period_us = RATION_MINUTE};
    return ration_take(store, key, key_len, &rule, 1, result, error);
}

int main(void)
{
    const char *client = getenv("REMOTE_ADDR");
    ration_store *store;
    ration_result result;
    ration_error error;
    if (ration_open(NULL, NULL, &store, &error) != RATION_OK ||
        take_for_client(store, client != NULL ? client : "", &result, &error) != RATION_OK) {
        /* A failure is no refusal: the client has done nothing wrong. */
        fprintf(stderr, "%s\n", error.message);
        printf("Status: 503 Service Unavailable\r\n\r\n");
    } else if (!result.accepted) {
        printf("Status: 429 Too Many Requests\r\n");
        printf("Retry-After: %" PRId64 "\r\n\r\n", ration_seconds(result.retry_after_us));
    } else {
        printf("Status: 200 OK\r\nContent-Type: text/plain\r\n");
        printf("X-RateLimit-Remaining: %" PRId64 "\r\n\r\nHello\n", result.remaining);
    }
    ration_close(store);
    return 0;
}
