/* Ranges of addresses, as in "10.0.0.0/8". */
#ifndef RATION_NETWORK_H
#define RATION_NETWORK_H

#include "ration.h"

/* The bits that come before an IPv4 address in its mapped form. */
#define IPV4_PREFIX 96

struct network {
    ration_address first;
    int prefix; /* of all 128 bits, for IPv4 too */
};

struct networks {
    const struct network *list;
    size_t count;
};

/* 127.0.0.0/8 and ::1. */
extern const struct networks loopback_networks;

/* Reads an address with nothing around it. */
bool address_read(const char *text, size_t len, ration_address *address);
bool address_is_ipv4(const ration_address *address);
/* The IPv4 address inside one of 64:ff9b::/96, where a NAT64 translator put it. Any other address
 * comes back as it is. */
ration_address address_untranslated(const ration_address *address);

struct network network_of(const ration_address *address, int prefix);
/* An address alone is a network of one. */
ration_status network_parse(const char *text, struct network *network, ration_error *error);
/* The same for a key, which is any bytes. False if it is neither. */
bool network_read(const void *key, size_t len, struct network *network);
size_t network_format(const struct network *network, char text[RATION_TEXT_SIZE]);
bool networks_contain(struct networks networks, const ration_address *address);

#endif
