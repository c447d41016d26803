#include "replay/clients.h"

#include "report.h"

#include <netinet/in.h>

struct client {
    struct tally tally;
    uint64_t arrival; /* the number of its first request, from 1 */
};

struct network {
    uint64_t requests;
    uint64_t clients;
};

static void merge_client(void *value, const void *later)
{
    struct client *client = value;
    const struct client *more = later;
    tally_add(&client->tally, more->tally);
    if (client->arrival == 0)
        client->arrival = more->arrival;
}

static void merge_network(void *value, const void *later)
{
    struct network *network = value;
    const struct network *more = later;
    network->requests += more->requests;
    network->clients += more->clients;
}

struct clients clients_create(bool ranks_networks)
{
    return (struct clients){
        .by_key = {.value_size = sizeof(struct client), .spills = true, .merge = merge_client},
        .by_network = {.value_size = sizeof(struct network),
                       .spills = true,
                       .merge = merge_network},
        .ranks_networks = ranks_networks};
}

int clients_count(struct clients *clients, struct text key, bool accepted)
{
    void *client;
    STOP_UNLESS_DONE(table_find(&clients->by_key, key, &client));
    merge_client(client, &(struct client){tally_of(accepted), ++clients->requests});
    return EXIT_DONE;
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

static int count_network(struct clients *clients, const ration_address *address, bool is_ipv4,
                         uint64_t requests)
{
    char key[RATION_TEXT_SIZE];
    const uint8_t *ipv4 = &address->bytes[12];
    if (is_ipv4)
        snprintf(key, sizeof key, "%d.%d.%d.0/%d", ipv4[0], ipv4[1], ipv4[2], NETWORK_IPV4_PREFIX);
    else
        ration_address_key(address, NETWORK_IPV6_PREFIX, key);
    void *network;
    STOP_UNLESS_DONE(table_find(&clients->by_network, text_of(key), &network));
    merge_network(network, &(struct network){requests, 1});
    return EXIT_DONE;
}

/* A key is an address, an IPv6 network, or the name that the log has for a client. */
static int sum_up_client(void *context, struct text key, const void *value)
{
    struct clients *clients = context;
    const struct client *client = value;
    uint64_t requests = tally_requests(client->tally);
    clients->count++;
    ranking_offer(&clients->most_refused, key, client->tally.refused, client->arrival,
                  client->tally.accepted);

    const char *slash = memchr(key.at, '/', key.len);
    ration_address address;
    if (ration_address_parse(key.at, slash != NULL ? (size_t)(slash - key.at) : key.len, &address,
                             NULL) != RATION_OK) {
        if (text_has_any(key, "."))
            ranking_offer(&clients->host_names, key, requests, client->arrival, 0);
        return EXIT_DONE;
    }
    struct in6_addr ipv6;
    memcpy(&ipv6, address.bytes, sizeof ipv6);
    if (is_private(&ipv6))
        ranking_offer(&clients->private, key, requests, client->arrival, 0);
    return clients->ranks_networks
               ? count_network(clients, &address, IN6_IS_ADDR_V4MAPPED(&ipv6), requests)
               : EXIT_DONE;
}

static int sum_up_network(void *networks, struct text key, const void *value)
{
    const struct network *network = value;
    ranking_offer(networks, key, network->requests, 0, network->clients);
    return EXIT_DONE;
}

int clients_sum_up(struct clients *clients)
{
    STOP_UNLESS_DONE(table_visit(&clients->by_key, sum_up_client, clients));
    table_free(&clients->by_key);
    return table_visit(&clients->by_network, sum_up_network, &clients->networks);
}

void clients_free(struct clients *clients)
{
    table_free(&clients->by_key);
    table_free(&clients->by_network);
}
