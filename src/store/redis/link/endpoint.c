#include "store/redis/link/endpoint.h"

#include "base/scan.h"

#include <stdio.h>
#include <string.h>

bool endpoint_set(struct endpoint *endpoint, const char *host, size_t host_len, int64_t port)
{
    if (host_len == 0 || host_len >= HOST_SIZE || port < 1 || port > UINT16_MAX)
        return false;
    memmove(endpoint->host, host, host_len);
    endpoint->host[host_len] = '\0';
    endpoint->port = (int)port;
    return true;
}

bool endpoint_read(struct endpoint *endpoint, const char *host, size_t host_len, const char *port)
{
    int64_t number;
    return scan_number(&port, &number) && *port == '\0' &&
           endpoint_set(endpoint, host, host_len, number);
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}

const char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE])
{
    if (endpoint->port == 0)
        return ration_escape(endpoint->host, strlen(endpoint->host), text, ENDPOINT_TEXT_SIZE);
    char host[ENDPOINT_TEXT_SIZE - sizeof "[]:65535"];
    ration_escape(endpoint->host, strlen(endpoint->host), host, sizeof host);
    bool ipv6 = strchr(host, ':') != NULL;
    snprintf(text, ENDPOINT_TEXT_SIZE, "%s%s%s:%u", ipv6 ? "[" : "", host, ipv6 ? "]" : "",
             (uint16_t)endpoint->port);
    return text;
}
