#include "listener.h"

#include "report.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const uint8_t ipv4_mapped[12] = {[10] = 0xff, [11] = 0xff};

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

int endpoint_parse(const char *text, struct endpoint *endpoint)
{
    char host[NI_MAXHOST];
    const char *port = split(text, host);
    if (port == NULL)
        return report_bad_input(
            "cannot listen on \"%s\": write HOST:PORT with a port up to 65535, such as "
            "127.0.0.1:8429 or [::1]:8429",
            ESCAPED(text));

    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int failure = getaddrinfo(host, port, &hints, &found);
    if (failure != 0)
        return report_bad_input("cannot listen on \"%s\": %s", ESCAPED(text),
                                gai_strerror(failure));
    endpoint->len = found->ai_addrlen;
    memcpy(&endpoint->v6, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return EXIT_DONE;
}

char *endpoint_format(const struct endpoint *endpoint, char text[RATION_TEXT_SIZE])
{
    char host[64] = "";
    char port[8] = "";
    getnameinfo(&endpoint->any, endpoint->len, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, RATION_TEXT_SIZE, endpoint->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s",
             host, port);
    return text;
}

ration_address address_of(const struct sockaddr *socket_address)
{
    ration_address address;
    if (socket_address->sa_family == AF_INET6) {
        memcpy(address.bytes, &((const struct sockaddr_in6 *)socket_address)->sin6_addr,
               sizeof address.bytes);
    } else {
        memcpy(address.bytes, ipv4_mapped, sizeof ipv4_mapped);
        memcpy(address.bytes + sizeof ipv4_mapped,
               &((const struct sockaddr_in *)socket_address)->sin_addr, sizeof(struct in_addr));
    }
    return address;
}

bool address_is_loopback(const ration_address *address)
{
    if (memcmp(address->bytes, ipv4_mapped, sizeof ipv4_mapped) == 0)
        return address->bytes[sizeof ipv4_mapped] == IN_LOOPBACKNET;
    return memcmp(address->bytes, &in6addr_loopback, sizeof address->bytes) == 0;
}

int listener_open(struct endpoint *endpoint)
{
    const int on = 1;
    int fd = socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(fd, &endpoint->any, endpoint->len) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &endpoint->any, &endpoint->len) == 0)
        return fd;

    const char *cause = strerror(errno);
    char text[RATION_TEXT_SIZE];
    report_note("cannot listen on %s: %s; choose another address with --listen",
                endpoint_format(endpoint, text), cause);
    if (fd >= 0)
        close(fd);
    return -1;
}
