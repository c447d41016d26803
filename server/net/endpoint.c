#include "endpoint.h"

#include "server/core/failure.h"

#include <netdb.h>
#include <stdlib.h>

#define UNIX_PREFIX "unix:"

static ration_status parse_path(const char *path, struct endpoint *endpoint, ration_error *error)
{
    size_t len = strlen(path);
    if (len == 0 || len >= sizeof endpoint->local.sun_path)
        return failure(error, RATION_INVALID,
                       "cannot listen on \"unix:%s\": a socket's path has 1 to %zu bytes",
                       PRINTABLE(path), sizeof endpoint->local.sun_path - 1);
    endpoint->len = sizeof endpoint->local;
    endpoint->local.sun_family = AF_UNIX;
    memcpy(endpoint->local.sun_path, path, len + 1);
    return RATION_OK;
}

ration_status endpoint_parse(const char *text, struct endpoint *endpoint, ration_error *error)
{
    memset(endpoint, 0, sizeof *endpoint);
    if (strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0)
        return parse_path(text + strlen(UNIX_PREFIX), endpoint, error);
    /* Without brackets, "::1:80" could be an address alone. */
    char host[256];
    char port[16];
    char excess;
    if (sscanf(text, *text == '[' ? "[%255[^]]]:%15[0-9]%c" : "%255[^:]:%15[0-9]%c", host, port,
               &excess) != 2 ||
        strtol(port, NULL, 10) > UINT16_MAX)
        return failure(error, RATION_INVALID,
                       "cannot listen on \"%s\": write HOST:PORT with a port up to 65535, such as "
                       "127.0.0.1:8429 or [::1]:8429, or unix:PATH",
                       PRINTABLE(text));

    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int cause = getaddrinfo(host, port, &hints, &found);
    if (cause != 0)
        return failure(error, RATION_INVALID, "cannot listen on \"%s\": %s", PRINTABLE(text),
                       gai_strerror(cause));
    endpoint->len = found->ai_addrlen;
    memcpy(&endpoint->v6, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return RATION_OK;
}

char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE])
{
    if (endpoint->any.sa_family == AF_UNIX) {
        const char *path = endpoint->local.sun_path;
        size_t len = (size_t)sprintf(text, UNIX_PREFIX);
        ration_escape(path, strnlen(path, sizeof endpoint->local.sun_path), text + len,
                      ENDPOINT_TEXT_SIZE - len);
        return text;
    }
    char host[64] = "";
    char port[8] = "";
    getnameinfo(&endpoint->any, endpoint->len, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, ENDPOINT_TEXT_SIZE, endpoint->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s",
             host, port);
    return text;
}

ration_address endpoint_address(const struct endpoint *endpoint)
{
    ration_address address = {{[10] = 0xff, 0xff, 127, 0, 0, 1}};
    if (endpoint->any.sa_family == AF_INET6)
        memcpy(address.bytes, &endpoint->v6.sin6_addr, sizeof endpoint->v6.sin6_addr);
    else if (endpoint->any.sa_family == AF_INET)
        memcpy(address.bytes + 12, &endpoint->v4.sin_addr, sizeof endpoint->v4.sin_addr);
    return address;
}

bool address_is_loopback(ration_address address)
{
    static const uint8_t ipv4_loopback[] = {[10] = 0xff, 0xff, 127};
    return memcmp(address.bytes, ipv4_loopback, sizeof ipv4_loopback) == 0 ||
           memcmp(address.bytes, &in6addr_loopback, sizeof address.bytes) == 0;
}
