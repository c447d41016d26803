/* Any URL comes apart, or is refused with a printable message, and so does each option. Redis
 * stores are opened as well, since opening one connects to nothing. */
#include "fuzz_input.h"
#include "store/openers.h"

static ration_status read_options(struct url *url, ration_error *error)
{
    static const char *const words[] = {"yes", "no", NULL};
    int64_t value = 1;
    int choice;
    ration_status status = url_count(url, "keys", 1, 1000, &value, error);
    require(status != RATION_OK || (value >= 1 && value <= 1000));
    if (status == RATION_OK)
        status = url_size(url, "log_space", INT64_C(1) << 34, &value, error);
    if (status == RATION_OK)
        status = url_duration(url, "timeout", 1, RATION_HOUR, &value, error);
    if (status == RATION_OK)
        status = url_choice(url, "on_failure", words, &choice, error);
    return status == RATION_OK ? url_finish(url, "keys", error) : status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    static struct url url;
    char *text = input_text(data, len);
    ration_error error;
    ration_store *store = NULL;
    ration_status status = url_parse(text, &url, &error);
    if (status == RATION_OK && strncmp(url.scheme, "redis", strlen("redis")) != 0)
        status = read_options(&url, &error);
#ifdef RATION_REDIS
    /* TLS would read whatever files the input names. */
    else if (status == RATION_OK && strncmp(url.scheme, "rediss", strlen("rediss")) != 0)
        status = redis_open(&url, OPEN_OR_CREATE, &store, &error);
#endif
    if (status != RATION_OK)
        require_printable(&error);
    ration_close(store);
    free(text);
    return 0;
}
