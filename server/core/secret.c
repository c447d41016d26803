#include "secret.h"

#include "ration.h"

#include <string.h>

/* Each end shows an eighth of the secret, up to this many bytes. */
#define MAX_END_LEN 4

/* Where the first value from a header or a query starts. All that follows may be part of it. */
static size_t public_len(const char *key, size_t key_len)
{
    static const char *const marks[] = {"header:", "query:"};
    size_t len = key_len;
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        const char *mark = memmem(key, len, marks[i], strlen(marks[i]));
        if (mark != NULL)
            len = (size_t)(mark - key) + strlen(marks[i]);
    }
    return len;
}

bool secret_is_in(const void *key, size_t key_len)
{
    return public_len(key, key_len) < key_len;
}

static size_t end_len(size_t value_len)
{
    return value_len / 8 < MAX_END_LEN ? value_len / 8 : MAX_END_LEN;
}

char *secret_shorten(const void *key, size_t key_len, char text[SHORTENED_KEY_SIZE])
{
    size_t start = public_len(key, key_len);
    if (start == key_len || start > SHORTENED_KEY_SIZE)
        return ration_escape(key, key_len, text, SHORTENED_KEY_SIZE);

    /* In a key of several parts, each end belongs to a shorter value. */
    const char *secret = (const char *)key + start;
    size_t len = key_len - start;
    const char *first_plus = memchr(secret, '+', len);
    const char *last_plus = memrchr(secret, '+', len);
    size_t head_len = end_len(first_plus != NULL ? (size_t)(first_plus - secret) : len);
    size_t tail_len = end_len(last_plus != NULL ? (size_t)(secret + len - last_plus) : len);

    char shown[SHORTENED_KEY_SIZE + MAX_END_LEN + 3 + MAX_END_LEN];
    char *end = mempcpy(shown, key, start + head_len);
    end = mempcpy(end, "...", 3);
    end = mempcpy(end, secret + len - tail_len, tail_len);
    return ration_escape(shown, (size_t)(end - shown), text, SHORTENED_KEY_SIZE);
}
