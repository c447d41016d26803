/* Socket addresses, and the socket that the server listens on. */
#ifndef CLI_SERVE_LISTENER_H
#define CLI_SERVE_LISTENER_H

#include "ration.h"
#include <netinet/in.h>

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t len;
};

/* Reads HOST:PORT, and returns an exit status. */
int endpoint_parse(const char *text, struct endpoint *endpoint);
char *endpoint_format(const struct endpoint *endpoint, char text[RATION_TEXT_SIZE]);

ration_address address_of(const struct sockaddr *socket_address);
bool address_is_loopback(const ration_address *address);

/* Returns a listening socket and fills in the port that it got, or reports why not and returns -1.
 */
int listener_open(struct endpoint *endpoint);

#endif
