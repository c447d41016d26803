#include "base/network.h"

#include "base/error.h"
#include "base/scan.h"

#include <arpa/inet.h>
#include <stdio.h>

#define IPV4_OFFSET (IPV4_PREFIX / 8)

static const ration_address ipv4_any = {{[10] = 0xff, [11] = 0xff}};

static const struct network loopback_list[] = {
    {{{[10] = 0xff, [11] = 0xff, [IPV4_OFFSET] = 127}}, IPV4_PREFIX + 8},
    {{{[15] = 1}}, 128},
};
const struct networks loopback_networks = {loopback_list, 2};

bool address_read(const char *text, size_t len, ration_address *address)
{
    char copy[INET6_ADDRSTRLEN];
    if (len >= sizeof copy || memchr(text, '\0', len) != NULL)
        return false;
    memcpy(copy, text, len);
    copy[len] = '\0';
    *address = ipv4_any;
    return inet_pton(AF_INET, copy, address->bytes + IPV4_OFFSET) == 1 ||
           inet_pton(AF_INET6, copy, address->bytes) == 1;
}

bool address_is_ipv4(const ration_address *address)
{
    return memcmp(address, &ipv4_any, IPV4_OFFSET) == 0;
}

ration_address address_untranslated(const ration_address *address)
{
    static const ration_address nat64 = {{0x00, 0x64, 0xff, 0x9b}};
    ration_address inner = *address;
    if (memcmp(address, &nat64, IPV4_OFFSET) == 0)
        memcpy(&inner, &ipv4_any, IPV4_OFFSET);
    return inner;
}

struct network network_of(const ration_address *address, int prefix)
{
    struct network network = {.prefix = prefix};
    size_t whole = (size_t)prefix / 8;
    memcpy(&network.first, address, whole);
    if (prefix % 8 != 0)
        network.first.bytes[whole] = (uint8_t)(address->bytes[whole] & 0xff00 >> prefix % 8);
    return network;
}

ration_status network_parse(const char *text, struct network *network, ration_error *error)
{
    size_t len = strcspn(text, "/");
    ration_address address;
    if (!address_read(text, len, &address))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not a network; write 192.0.2.7, 10.0.0.0/8 or 2001:db8::/32",
                    SHOWN(text));
    int width = memchr(text, ':', len) != NULL ? 128 : 32;
    int64_t bits = width;
    const char *rest = text + len;
    if (scan_mark(&rest, '/') && (!scan_number(&rest, &bits) || *rest != '\0' || bits > width))
        return fail(error, RATION_INVALID, "\"%s\": after the / write a number of bits, 0 to %d",
                    SHOWN(text), width);
    *network = network_of(&address, 128 - width + (int)bits);
    return RATION_OK;
}

bool network_read(const void *key, size_t len, struct network *network)
{
    char text[INET6_ADDRSTRLEN + sizeof "/128"];
    if (len >= sizeof text)
        return false;
    memcpy(text, key, len);
    text[len] = '\0';
    return strspn(text, "0123456789abcdefABCDEF.:/") == len &&
           network_parse(text, network, NULL) == RATION_OK;
}

/* inet_ntop() does this with sprintf(), which takes longer than the take that follows. */
static size_t ipv4_format(const uint8_t *bytes, char *text)
{
    size_t len = 0;
    for (size_t i = 0; i < 4; i++) {
        if (bytes[i] >= 100)
            text[len++] = (char)('0' + bytes[i] / 100);
        if (bytes[i] >= 10)
            text[len++] = (char)('0' + bytes[i] / 10 % 10);
        text[len++] = (char)('0' + bytes[i] % 10);
        text[len++] = '.';
    }
    text[--len] = '\0';
    return len;
}

size_t network_format(const struct network *network, char text[RATION_TEXT_SIZE])
{
    bool ipv4 = address_is_ipv4(&network->first);
    size_t len = ipv4 ? ipv4_format(network->first.bytes + IPV4_OFFSET, text)
                      : strlen(inet_ntop(AF_INET6, &network->first, text, INET6_ADDRSTRLEN));
    if (network->prefix == 128)
        return len;
    int bits = network->prefix - (ipv4 ? IPV4_PREFIX : 0);
    return len + (size_t)snprintf(text + len, RATION_TEXT_SIZE - len, "/%d", bits);
}

bool networks_contain(struct networks networks, const ration_address *address)
{
    for (size_t i = 0; i < networks.count; i++) {
        struct network own = network_of(address, networks.list[i].prefix);
        /* ::/0 is all of IPv6, and none of the IPv4 that is held inside it. */
        if (memcmp(&own.first, &networks.list[i].first, sizeof own.first) == 0 &&
            address_is_ipv4(&own.first) == address_is_ipv4(address))
            return true;
    }
    return false;
}
