#include "logs/captures.h"

struct text captures_forwarded_for(struct captures *captures, struct text text)
{
    struct text found = {0};
    const char *at = text.len > 0 ? memchr(text.at, '{', text.len) : NULL;
    const char *end = at != NULL ? memchr(at, '}', (size_t)(text_end(text) - at)) : NULL;
    uint64_t most = 0;
    for (size_t i = 0; end != NULL && at < end && i < MAX_CAPTURES; i++) {
        const char *bar = memchr(at + 1, '|', (size_t)(end - at - 1));
        struct text value = text_between(at + 1, bar != NULL ? bar : end);
        at = text_end(value);
        bool is_list = list_ends_in_address(value);
        if (is_list)
            captures->addresses[i] += text_has_any(value, ",") ? 2 : 1;
        if (captures->addresses[i] > most || (captures->addresses[i] == most && is_list)) {
            most = captures->addresses[i];
            found = is_list ? value : (struct text){0};
        }
    }
    return found;
}
