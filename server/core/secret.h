/* Keys as they may be shown. What a request's header or query put in a key may be a credential. */
#ifndef SERVER_CORE_SECRET_H
#define SERVER_CORE_SECRET_H

#include <stdbool.h>
#include <stddef.h>

#define SHORTENED_KEY_SIZE 256

bool secret_is_in(const void *key, size_t key_len);

/* Writes the key as printable text, with little more than the ends of a secret:
 * "header:sk-l...f3a9". Returns `text`. */
char *secret_shorten(const void *key, size_t key_len, char text[SHORTENED_KEY_SIZE]);

#endif
