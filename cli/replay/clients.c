#include "replay/clients.h"

#include "replay/table.h"

#include <netinet/in.h>

struct clients clients;
static struct table by_key;     /* requests, and refusals */
static struct table by_network; /* requests, and clients */

void clients_count(struct text key, bool accepted)
{
    clients.requests++;
    clients.refused += !accepted;
    table_add(&by_key, key, (long long[]){1, !accepted}, 2);
}

static bool is_private(const struct in6_addr *address)
{
    if (!IN6_IS_ADDR_V4MAPPED(address))
        return IN6_IS_ADDR_LOOPBACK(address) || IN6_IS_ADDR_LINKLOCAL(address) ||
               (address->s6_addr[0] & 0xfe) == 0xfc;
    int first = address->s6_addr[12];
    int second = address->s6_addr[13];
    return first == 10 || first == 127 || (first == 172 && second >= 16 && second < 32) ||
           (first == 192 && second == 168) || (first == 169 && second == 254) ||
           (first == 100 && second >= 64 && second < 128);
}

static void sum_up_client(struct text key, long long requests, long long refused, uint32_t arrival)
{
    clients.count++;
    ranking_offer(&clients.most_refused, key, refused, arrival, requests - refused);
    struct text rest = key;
    ration_address address;
    if (!text_to_address(text_next_item(&rest, '/'), &address)) {
        if (text_has_any(key, "."))
            ranking_offer(&clients.host_names, key, requests, arrival, 0);
        return;
    }
    struct in6_addr ipv6;
    memcpy(&ipv6, address.bytes, sizeof ipv6);
    if (is_private(&ipv6))
        ranking_offer(&clients.private, key, requests, arrival, 0);
    if (!clients.ranks_networks)
        return;
    char network[RATION_TEXT_SIZE];
    const uint8_t *ipv4 = &address.bytes[12];
    if (IN6_IS_ADDR_V4MAPPED(&ipv6))
        sprintf(network, "%d.%d.%d.0/%d", ipv4[0], ipv4[1], ipv4[2], NETWORK_IPV4_PREFIX);
    else
        ration_address_key(&address, NETWORK_IPV6_PREFIX, network);
    table_add(&by_network, text_of(network), (long long[]){requests, 1}, 2);
}

void clients_sum_up(void)
{
    for (const struct row *row; (row = table_next(&by_key)) != NULL;)
        sum_up_client(row_key(row), row->counts[0], row->counts[1], row->arrival);
    for (const struct row *row; (row = table_next(&by_network)) != NULL;)
        ranking_offer(&clients.networks, row_key(row), row->counts[0], 0, row->counts[1]);
}
