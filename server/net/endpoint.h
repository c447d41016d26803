/* Socket addresses: HOST:PORT, or unix:PATH. */
#ifndef SERVER_NET_ENDPOINT_H
#define SERVER_NET_ENDPOINT_H

#include "ration.h"

#include <netinet/in.h>
#include <sys/un.h>

#define ENDPOINT_TEXT_SIZE 128

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local; /* the largest */
    };
    socklen_t len;
};

ration_status endpoint_parse(const char *text, struct endpoint *endpoint, ration_error *error);
char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE]);
#define ENDPOINT_TEXT(endpoint) endpoint_format(endpoint, (char[ENDPOINT_TEXT_SIZE]){0})

/* A Unix socket counts as 127.0.0.1. */
ration_address endpoint_address(const struct endpoint *endpoint);
bool address_is_loopback(ration_address address);

#endif
