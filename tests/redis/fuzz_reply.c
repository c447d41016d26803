/* Whatever a server answers, a take gives a sound result or a printable error. The first byte
 * chooses the request, and the rest is the reply. */
#include "ration.h"

#include <stdio.h>
#include <stdlib.h>

struct input {
    const uint8_t *data;
    size_t size;
};

static ration_reply answer(void *connection, size_t argc, const char *const *argv,
                           const size_t *argv_len, char *text, size_t size)
{
    (void)argc, (void)argv, (void)argv_len;
    const struct input *input = connection;
    snprintf(text, size, "%.*s", (int)input->size - 1, (const char *)input->data + 1);
    return input->data[0] & 0x80 ? RATION_REPLY_ERROR : RATION_REPLY_STRING;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ration_store *store;
    struct input input = {data, size};
    if (size < 2 || ration_open_redis(answer, &input, "", 0, NULL, &store, NULL) != 0)
        return 0;
    ration_limit limit = {.key = "k",
                          .key_len = 1,
                          .rule = {.limit = 5,
                                   .period_us = 1000,
                                   .algorithm = data[0] & 16 ? RATION_CONCURRENT : data[0] & 3}};
    ration_receipt receipt;
    ration_request request = {.limits = &limit,
                              .limit_count = 1,
                              .cost = 1,
                              .wait_us = data[0] & 4 ? RATION_SECOND : 0,
                              .receipt = data[0] & 8 ? &receipt : NULL};
    ration_result result;
    ration_error error = {0};
    ration_status status = ration_request_book(store, &request, &result, &error);
    if ((status != RATION_OK && result.accepted) || result.remaining < 0 || result.used < 0 ||
        result.retry_after_us < 0 || result.reset_in_us < 0)
        abort();
    for (const char *c = error.message; *c != '\0'; c++)
        if ((unsigned char)*c < ' ')
            abort();
    ration_close(store);
    return 0;
}
