#include "endpoint.h"

#include "server/core/failure.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#define UNIX_PREFIX "unix:"

static const uint8_t ipv4_mapped[12] = {[10] = 0xff, [11] = 0xff};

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

static bool is_port(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && text[digits] == '\0' && strtol(text, NULL, 10) <= UINT16_MAX;
}

/* Returns the port, or NULL. Without brackets, "::1:80" could be an address alone. */
static const char *split(const char *text, char host[NI_MAXHOST])
{
    bool bracketed = *text == '[';
    const char *separator = bracketed ? "]:" : ":";
    const char *start = text + bracketed;
    const char *end = strstr(start, separator);
    if (end == NULL || end == start || end - start >= NI_MAXHOST)
        return NULL;
    snprintf(host, NI_MAXHOST, "%.*s", (int)(end - start), start);
    const char *port = end + strlen(separator);
    return is_port(port) ? port : NULL;
}

ration_status endpoint_parse(const char *text, struct endpoint *endpoint, ration_error *error)
{
    memset(endpoint, 0, sizeof *endpoint);
    if (strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0)
        return parse_path(text + strlen(UNIX_PREFIX), endpoint, error);
    char host[NI_MAXHOST];
    const char *port = split(text, host);
    if (port == NULL)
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
    memcpy(&endpoint->largest, found->ai_addr, found->ai_addrlen);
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

bool endpoint_of_socket(int fd, struct endpoint *endpoint)
{
    *endpoint = (struct endpoint){.largest = {0}, .len = sizeof endpoint->largest};
    return getsockname(fd, &endpoint->any, &endpoint->len) == 0;
}

bool endpoint_of_peer(int fd, struct endpoint *endpoint)
{
    *endpoint = (struct endpoint){.largest = {0}, .len = sizeof endpoint->largest};
    return getpeername(fd, &endpoint->any, &endpoint->len) == 0;
}

ration_address address_of(const struct sockaddr *socket_address)
{
    ration_address address;
    if (socket_address->sa_family == AF_INET6) {
        memcpy(address.bytes, &((const struct sockaddr_in6 *)socket_address)->sin6_addr,
               sizeof address.bytes);
        return address;
    }
    struct in_addr v4 = socket_address->sa_family == AF_INET
                            ? ((const struct sockaddr_in *)socket_address)->sin_addr
                            : (struct in_addr){htonl(INADDR_LOOPBACK)};
    memcpy(address.bytes, ipv4_mapped, sizeof ipv4_mapped);
    memcpy(address.bytes + sizeof ipv4_mapped, &v4, sizeof v4);
    return address;
}

bool address_is_loopback(const ration_address *address)
{
    if (memcmp(address->bytes, ipv4_mapped, sizeof ipv4_mapped) == 0)
        return address->bytes[sizeof ipv4_mapped] == IN_LOOPBACKNET;
    return memcmp(address->bytes, &in6addr_loopback, sizeof address->bytes) == 0;
}
