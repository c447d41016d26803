/* Whatever a gateway passes on gets a one-line message, or takes that the library accepts. The
 * input is the lines of a header. */
#include "../core/fuzz_input.h"

#include "http/http.h"

static const char policies[] =
    "[policy a]\nmatch = POST /login, *.example.com/v1/*/x\nlimits = 1/s\n"
    "key = header:Authorization+query:k+path\n"
    "[policy b]\nmatch = /*\nskip = /static/*\nlimits = 1/s\nkey = host+method+ip\n"
    "[policy c]\nmatch = /*\nlimits = 1/s\nkey = query:k\nexempt = 10.0.0.0/8\n"
    "[policy d]\nmatch = /*?s=*a&t\nskip = /a?u\nmatch_header = A: *b*\nlimits = 1/s\nkey = "
    "cookie:s\n"
    "[server]\naddress_header = Forwarded\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static ration_config *config;
    static ration_store *store;
    if (config == NULL)
        require(ration_config_parse(policies, strlen(policies), "", &config, NULL) == RATION_OK &&
                ration_open("memory:", NULL, &store, NULL) == RATION_OK);
    ration_header headers[64];
    ration_http_request request = {
        .peer.bytes[15] = 1, .headers = headers, .flags = RATION_FORWARDED, .mount = "/v1"};
    struct span rest = span_at((const char *)data, size);
    while (!span_is_empty(rest) && request.header_count < 64) {
        struct span value = span_cut(&rest, '\n');
        struct span name = span_cut(&value, ':');
        headers[request.header_count++] =
            (ration_header){name.from, span_len(name), value.from, span_len(value)};
    }
    int64_t pause_us = http_pause_us(429, headers, request.header_count, RATION_YEAR);
    require(pause_us >= 0 && pause_us <= HTTP_MAX_PAUSE_US);
    /* As a key that someone gives, the input has a stored form that stays as it is. */
    const ration_policy *policy = ration_config_describe(config)->policies[size % 4];
    char stored[RATION_MAX_KEY_LEN];
    size_t len = size > 0 ? key_as_stored(policy, data, size, stored) : 0;
    require(len == 0 || key_as_stored(policy, stored, len, (char[RATION_MAX_KEY_LEN]){0}) == 0);
    ration_match *match;
    ration_error error;
    if (ration_config_match(config, NULL, &request, &match, &error) != RATION_OK) {
        require_printable(&error);
        return 0;
    }
    require(match->count + match->exempt_count > 0);
    ration_result result;
    for (size_t i = 0; i < match->count; i++)
        require(ration_request_peek(store, &match->requests[i], &result, NULL) == RATION_OK);
    ration_match_free(match);
    return 0;
}
