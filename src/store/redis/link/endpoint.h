/* Where a server listens. */
#ifndef RATION_ENDPOINT_H
#define RATION_ENDPOINT_H

#include "ration.h"

#define HOST_SIZE 256

struct endpoint {
    char host[HOST_SIZE]; /* without brackets; or a socket's path, if the port is 0 */
    int port;
};

/* False if the host is empty or too long, or the port is not 1 to 65535. */
bool endpoint_set(struct endpoint *endpoint, const char *host, size_t host_len, int64_t port);
/* The same with the port in digits. */
bool endpoint_read(struct endpoint *endpoint, const char *host, size_t host_len, const char *port);

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);

/* HOST:PORT or the path, escaped, as an argument for "%s". */
#define ENDPOINT_TEXT_SIZE 128
#define SHOWN_ENDPOINT(endpoint) endpoint_format(endpoint, (char[ENDPOINT_TEXT_SIZE]){0})
const char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE]);

#endif
