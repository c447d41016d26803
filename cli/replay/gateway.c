#include "replay/gateway.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>

#define NEARLY_ALL_PERCENT 90

/* Has the library read an option as the setting of a policy file. */
static int make_config(const struct session *session, enum option_id id, const char *section,
                       const char *name, ration_config **config)
{
    const ration_setting settings[] = {{"policy route", "limits", "1/s"},
                                       {section, name, session_option(session, id)}};
    ration_error error;
    if (settings[1].value == NULL || ration_config_make(settings, 2, config, &error) == RATION_OK)
        return EXIT_DONE;
    return report_bad_input("%s: %s", id == OPTION_MATCH ? "--match" : "--trusted-proxies",
                            error.message);
}

int gateway_open(struct gateway *gateway, const struct session *session, int ipv6_prefix)
{
    gateway->config = session->config;
    gateway->policy = session->policy;
    gateway->host = session_option(session, OPTION_HOST);
    const ration_policy *policy = session->policy;
    if (policy == NULL && session->config != NULL)
        policy = ration_config_policy_at(session->config, 0);
    gateway->ipv6_prefix = policy != NULL ? ration_policy_ipv6_prefix(policy) : ipv6_prefix;
    STOP_UNLESS_DONE(
        options_number(&session->options, OPTION_IPV6_PREFIX, 128, &gateway->ipv6_prefix));
    STOP_UNLESS_DONE(make_config(session, OPTION_TRUSTED_PROXIES, "server", "trusted_proxies",
                                 &gateway->proxies));
    return make_config(session, OPTION_MATCH, "policy route", "match", &gateway->route);
}

void gateway_close(struct gateway *gateway)
{
    ration_config_free(gateway->proxies);
    ration_config_free(gateway->route);
    clients_free(&gateway->clients);
}

/* ---- One entry ------------------------------------------------------------------------------- */

/* A host or a method that is not known fits every pattern. Whether that mattered shows when one
 * that no pattern names takes its place. */
static bool matches_otherwise(const ration_config *config, ration_http_request request,
                              const ration_match *match)
{
    ration_match *other;
    if (ration_config_match(config, NULL, &request, &other, NULL) != RATION_OK)
        return false;
    bool differs = other->count != match->count;
    ration_match_free(other);
    return differs;
}

static const char *find_assumption(const ration_config *config, ration_http_request request,
                                   const ration_match *match)
{
    ration_http_request with_host = request;
    ration_http_request with_method = request;
    with_host.host = "unknown.invalid";
    with_method.method = "UNKNOWN";
    if (request.host == NULL && matches_otherwise(config, with_host, match))
        return "host";
    return request.method == NULL && matches_otherwise(config, with_method, match) ? "method"
                                                                                   : NULL;
}

/* `*match` stays NULL for a request that the server would reject, such as a port scanner's. */
static int match_request(struct gateway *gateway, const ration_config *config,
                         const ration_policy *policy, ration_match **match)
{
    ration_http_request request = gateway->http.request;
    ration_error error;
    ration_status status = ration_config_match(config, policy, &request, match, &error);
    if (status == RATION_INVALID) {
        if (gateway->invalid++ == 0)
            gateway->first_invalid = error;
        return EXIT_DONE;
    }
    STOP_UNLESS_DONE(report_status(status, &error));
    if (policy == NULL && gateway->assumed == NULL && (*match)->count > 0)
        gateway->assumed = find_assumption(config, request, *match);
    return EXIT_DONE;
}

static int is_on_route(struct gateway *gateway, bool *on_route)
{
    ration_match *match = NULL;
    STOP_UNLESS_DONE(match_request(gateway, gateway->route, NULL, &match));
    *on_route = match != NULL && match->count > 0;
    gateway->unmatched += !*on_route;
    ration_match_free(match);
    return EXIT_DONE;
}

/* Policies know clients by address, so each name gets one of its own from 240.0.0.0/4, which is
 * reserved. */
static struct client *find_by_name(struct clients *clients, struct text name)
{
    struct client *client = clients_find(clients, name.at, name.len);
    if (client != NULL && !client->is_name) {
        uint32_t ipv4 = htonl(UINT32_C(0xf0000000) + (uint32_t)clients->count);
        client->address = (ration_address){{[10] = 0xff, [11] = 0xff}};
        memcpy(&client->address.bytes[12], &ipv4, sizeof ipv4);
        client->is_name = true;
    }
    return client;
}

static struct client *find_by_address(struct gateway *gateway, const ration_address *address)
{
    char key[RATION_TEXT_SIZE];
    size_t known = gateway->clients.count;
    struct client *client = clients_find(
        &gateway->clients, key, ration_address_key(address, (int)gateway->ipv6_prefix, key));
    if (client != NULL && gateway->clients.count > known)
        client->address = *address;
    return client;
}

int gateway_see(struct gateway *gateway, const struct entry *entry, struct client **client,
                ration_match **match)
{
    *client = NULL;
    *match = NULL;
    struct text forwarded = entry_forwarded_for(entry);
    if (gateway->config != NULL || gateway->route != NULL) {
        /* --trusted-proxies overrides the file, which then must not read the list again. */
        http_request_build(&gateway->http, entry, gateway->host,
                           gateway->proxies == NULL ? forwarded : (struct text){0});
    }
    bool on_route = true;
    if (gateway->route != NULL)
        STOP_UNLESS_DONE(is_on_route(gateway, &on_route));
    if (!on_route)
        return EXIT_DONE;

    ration_address peer = entry->address;
    if (!entry->peer_is_address) {
        if ((*client = find_by_name(&gateway->clients, entry->peer)) == NULL)
            return report_no_memory();
        peer = (*client)->address;
    }
    const ration_config *trust = gateway->proxies != NULL ? gateway->proxies : gateway->config;
    ration_address address = ration_address_client(trust, &peer, forwarded.at, forwarded.len);
    if (gateway->config != NULL) {
        gateway->http.request.peer = gateway->proxies != NULL ? address : peer;
        STOP_UNLESS_DONE(match_request(gateway, gateway->config, gateway->policy, match));
        address = *match != NULL ? (*match)->client : address;
    }
    /* A list that holds the peer was read already, by the server that wrote the log. */
    gateway->untrusted += forwarded.len > 0 && memcmp(&address, &peer, sizeof peer) == 0 &&
                          !memmem(forwarded.at, forwarded.len, entry->peer.at, entry->peer.len);
    if (*client == NULL)
        *client = find_by_address(gateway, &address);
    return *client != NULL ? EXIT_DONE : report_no_memory();
}

/* ---- Afterwards ------------------------------------------------------------------------------ */

static bool is_private(const struct client *client)
{
    struct in6_addr ipv6;
    memcpy(&ipv6, client->address.bytes, sizeof ipv6);
    if (!IN6_IS_ADDR_V4MAPPED(&ipv6))
        return IN6_IS_ADDR_LOOPBACK(&ipv6) || IN6_IS_ADDR_LINKLOCAL(&ipv6) ||
               (ipv6.s6_addr[0] & 0xfe) == 0xfc;
    int first = ipv6.s6_addr[12];
    int second = ipv6.s6_addr[13];
    return first == 10 || first == 127 || (first == 172 && second >= 16 && second < 32) ||
           (first == 192 && second == 168) || (first == 169 && second == 254) ||
           (first == 100 && second >= 64 && second < 128);
}

static uint64_t requests_if_private(const struct client *client, size_t unused)
{
    (void)unused;
    return is_private(client) ? client->requests : 0;
}

static uint64_t requests_if_name(const struct client *client, size_t unused)
{
    (void)unused;
    return client->is_name && memchr(client->key, '.', client->key_len) ? client->requests : 0;
}

static bool is_nearly_all(uint64_t part, uint64_t whole)
{
    return part * 100 >= whole * NEARLY_ALL_PERCENT;
}

static void note_proxies(const struct gateway *gateway, uint64_t requests)
{
    const struct client *top[2];
    size_t count = clients_top(&gateway->clients, requests_if_private, 0, top, 2);
    char list[2][RATION_TEXT_SIZE] = {"", ""};
    uint64_t theirs = 0;
    for (size_t i = 0; i < count && !is_nearly_all(theirs, requests); i++) {
        theirs += top[i]->requests;
        ration_address_key(&top[i]->address, 128, list[i]);
    }
    if (is_nearly_all(theirs, requests) && gateway->proxies != NULL && gateway->untrusted == 0)
        report_note("%" PRIu64 " of %" PRIu64 " requests come from a private address, which may be "
                    "a proxy's; if the log has X-Forwarded-For, name every proxy in "
                    "--trusted-proxies, or say with --format where $http_x_forwarded_for stands",
                    theirs, requests);
    else if (is_nearly_all(theirs, requests))
        report_note("%" PRIu64 " of %" PRIu64 " requests come from a private address, which may be "
                    "a proxy's; if the log has X-Forwarded-For, add --trusted-proxies %s%s%s",
                    theirs, requests, list[0], *list[1] != '\0' ? "," : "", list[1]);
    else if (is_nearly_all(gateway->untrusted, requests))
        report_note("%" PRIu64 " of %" PRIu64 " requests have a forwarded address, but count as "
                    "their sender's; if those are your proxies, name them in --trusted-proxies",
                    gateway->untrusted, requests);
}

static void note_virtual_host(const struct clients *clients, uint64_t requests)
{
    const struct client *top;
    if (clients_top(clients, requests_if_name, 0, &top, 1) > 0 &&
        is_nearly_all(top->requests, requests))
        report_note("%" PRIu64 " of %" PRIu64 " requests come from %s; if that is the server's "
                    "name, say with --format where $remote_addr stands",
                    top->requests, requests, ESCAPED_BYTES(top->key, top->key_len));
}

int gateway_review(const struct gateway *gateway, uint64_t entries)
{
    if (gateway->invalid == entries)
        return report_bad_input("no request can be matched: %s; if the log has paths, say with "
                                "--format where $request stands",
                                gateway->first_invalid.message);
    if (gateway->unmatched == entries)
        return report_bad_input("none of the %" PRIu64 " requests fits --match", entries);
    if (gateway->assumed != NULL)
        report_note("the log names no %s, so requests fit the patterns of every %s; %s",
                    gateway->assumed, gateway->assumed,
                    strcmp(gateway->assumed, "host") == 0
                        ? "give theirs as --host NAME"
                        : "say with --format where $request_method stands");
    if (gateway->invalid > 0)
        report_note("%" PRIu64 " of %" PRIu64 " requests cannot be matched, and so fit no pattern; "
                    "the first: %s",
                    gateway->invalid, entries, gateway->first_invalid.message);
    note_proxies(gateway, entries - gateway->unmatched);
    note_virtual_host(&gateway->clients, entries - gateway->unmatched);
    return EXIT_DONE;
}
