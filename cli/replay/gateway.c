#include "replay/gateway.h"

#include <inttypes.h>
#include <stdio.h>

#define NEARLY_ALL_PERCENT 90
#define CHECKED_ONE_IN 64
#define FORWARDED_FOR "X-Forwarded-For"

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
    gateway->host = session_option(session, OPTION_HOST);
    gateway->needs = needs_create();
    const ration_config_info *config =
        session->config != NULL ? ration_config_describe(session->config) : NULL;
    const ration_policy *policy = session->policy;
    if (policy == NULL && config != NULL && config->policy_count > 0)
        policy = config->policies[0];
    int64_t prefix = policy != NULL ? ration_policy_describe(policy)->ipv6_prefix : ipv6_prefix;
    STOP_UNLESS_DONE(options_number(&session->options, OPTION_IPV6_PREFIX, 128, &prefix));
    gateway->ipv6_prefix = (int)prefix;
    STOP_UNLESS_DONE(make_config(session, OPTION_TRUSTED_PROXIES, "server", "trusted_proxies",
                                 &gateway->proxies));
    gateway->trust = gateway->proxies != NULL ? gateway->proxies : session->config;
    if (gateway->proxies == NULL && config != NULL &&
        !text_is(text_of(config->server.address_header), FORWARDED_FOR))
        gateway->address_header = config->server.address_header;
    return make_config(session, OPTION_MATCH, "policy route", "match", &gateway->route);
}

void gateway_close(struct gateway *gateway)
{
    ration_config_free(gateway->proxies);
    ration_config_free(gateway->route);
}

/* ---- A request's policies -------------------------------------------------------------------- */

static size_t count_matches(const ration_config *config, const ration_http_request *request)
{
    ration_group *group;
    if (ration_group_match(NULL, config, NULL, request, &group, NULL) != RATION_OK)
        return 0;
    size_t count = group->count;
    ration_group_free(group);
    return count;
}

/* A host or a method that is not known fits every pattern. Whether that mattered shows when one
 * that no pattern names takes its place. */
void gateway_check_assumptions(struct gateway *gateway, const ration_config *config,
                               ration_http_request request, uint64_t so_far)
{
    if (gateway->assumed != NULL || (request.host != NULL && request.method != NULL) ||
        (so_far > CHECKED_ONE_IN && so_far % CHECKED_ONE_IN != 0))
        return;
    request.applies = NULL;
    size_t count = count_matches(config, &request);
    ration_http_request with_host = request;
    ration_http_request with_method = request;
    with_host.host = "unknown.invalid";
    with_method.method = "UNKNOWN";
    if (request.host == NULL && count_matches(config, &with_host) != count)
        gateway->assumed = "host";
    else if (request.method == NULL && count_matches(config, &with_method) != count)
        gateway->assumed = "method";
}

int gateway_match(struct gateway *gateway, ration_store *store, const ration_config *config,
                  const ration_policy *policy, const ration_http_request *request,
                  ration_group **group)
{
    ration_error error;
    *group = NULL;
    ration_status status = ration_group_match(store, config, policy, request, group, &error);
    if (status != RATION_INVALID)
        return report_status(status, &error);
    if (gateway->invalid++ == 0)
        gateway->first_invalid = error;
    return EXIT_DONE;
}

static int is_on_route(struct gateway *gateway, bool *on_route)
{
    ration_http_request request = gateway->http.request;
    request.flags = RATION_PEER_IS_CLIENT;
    ration_group *group;
    STOP_UNLESS_DONE(gateway_match(gateway, NULL, gateway->route, NULL, &request, &group));
    *on_route = group != NULL && group->count > 0;
    ration_group_free(group);
    if (*on_route)
        gateway_check_assumptions(gateway, gateway->route, request, gateway->on_route);
    gateway->unmatched += !*on_route;
    return EXIT_DONE;
}

/* ---- Its client ------------------------------------------------------------------------------ */

/* Policies know clients by address, so a name gets one from 100::/8, which is reserved. Its
 * hash is repeated, so that names differ under any prefix. */
static ration_address address_of_name(struct text name)
{
    uint64_t hash = text_hash(0, name);
    ration_address address = {{1}};
    for (size_t i = 1; i < sizeof address.bytes; i++)
        address.bytes[i] = (uint8_t)(hash >> (i - 1) % 8 * 8);
    return address;
}

static bool never(void *context, const ration_policy *policy)
{
    (void)context;
    (void)policy;
    return false;
}

/* Returns the value of `address_header`. */
static struct text read_address_header(struct gateway *gateway, const struct entry *entry,
                                       ration_address *client)
{
    ration_http_request request = gateway->http.request;
    request.target = "/";
    request.peer = *client;
    request.applies = never;
    ration_group *group;
    if (ration_group_match(NULL, gateway->trust, NULL, &request, &group, NULL) == RATION_OK) {
        *client = *group->client;
        ration_group_free(group);
    }
    gateway->without_header += !entry_holds_header(entry, text_of(gateway->address_header));
    for (const ration_header *header = request.headers;
         header < request.headers + request.header_count; header++)
        if (text_is((struct text){header->name, header->name_len}, gateway->address_header))
            return (struct text){header->value, header->value_len};
    return (struct text){0};
}

static bool is_same(ration_address a, ration_address b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static ration_address find_client(struct gateway *gateway, const struct entry *entry,
                                  struct text forwarded)
{
    ration_address peer = entry->address;
    ration_address client = peer;
    if (gateway->address_header != NULL)
        forwarded = read_address_header(gateway, entry, &client);
    else if (forwarded.len > 0)
        client = ration_address_client(gateway->trust, &peer, forwarded.at, forwarded.len);
    /* A list that holds the peer was read already, by the server that wrote the log. */
    if (forwarded.len == 0 || !is_same(client, peer) ||
        memmem(forwarded.at, forwarded.len, entry->peer.at, entry->peer.len) != NULL)
        return client;
    static const char any[] = "100::";
    if (is_same(ration_address_client(gateway->trust, &peer, any, strlen(any)), peer))
        gateway->untrusted++;
    else
        gateway->unreadable++;
    return client;
}

int gateway_see(struct gateway *gateway, const struct entry *entry, struct visit *visit,
                bool *on_route)
{
    struct http_request *http = &gateway->http;
    struct text forwarded = entry_forwarded_for(entry);
    if (gateway->keeps_requests || gateway->route != NULL || gateway->address_header != NULL)
        http_request_build(http, entry, gateway->host, forwarded);
    *on_route = true;
    if (gateway->route != NULL)
        STOP_UNLESS_DONE(is_on_route(gateway, on_route));
    if (!*on_route)
        return EXIT_DONE;
    gateway->on_route++;

    struct text name = entry->peer_is_address ? text_of("") : entry->peer;
    visit->client = name.len > 0 ? address_of_name(name) : find_client(gateway, entry, forwarded);
    if (name.len == 0 && !gateway->keeps_requests)
        return EXIT_DONE;
    visit->details =
        details_create(name, gateway->keeps_requests ? &http->request : &(ration_http_request){0},
                       &gateway->needs);
    if (visit->details == NULL)
        return report_no_memory();
    visit->details->status = (uint16_t)entry->status;
    if (gateway->keeps_requests)
        visit->details->lacking = needs_find_lacking(&gateway->needs, entry, http);
    return EXIT_DONE;
}

/* ---- Afterwards ------------------------------------------------------------------------------ */

static bool is_nearly_all(uint64_t part, uint64_t whole)
{
    return part * 100 >= whole * NEARLY_ALL_PERCENT;
}

static void note_proxies(const struct gateway *gateway, const struct clients *clients)
{
    uint64_t requests = clients->requests;
    const char *list[2] = {"", ""};
    uint64_t theirs = 0;
    for (size_t i = 0; i < ranking_count(&clients->private, 2) && !is_nearly_all(theirs, requests);
         i++) {
        theirs += clients->private.ranks[i].score;
        list[i] = clients->private.ranks[i].key;
    }
    if (gateway->unreadable > 0)
        report_note("%" PRIu64 " of %" PRIu64 " requests count as their proxy's, since its %s "
                    "cannot be read; a policy that counts by address would reject them",
                    gateway->unreadable, requests,
                    gateway->address_header != NULL ? gateway->address_header : FORWARDED_FOR);
    if (gateway->without_header > 0)
        report_note("the log has no %s header, so %" PRIu64 " requests count as their sender's; if "
                    "it has X-Forwarded-For, add --trusted-proxies",
                    gateway->address_header, gateway->without_header);
    else if (is_nearly_all(theirs, requests) && gateway->proxies != NULL && gateway->untrusted == 0)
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

static void note_virtual_host(const struct clients *clients)
{
    const struct rank *top = &clients->host_names.ranks[0];
    if (is_nearly_all(top->score, clients->requests))
        report_note("%" PRIu64 " of %" PRIu64 " requests come from %s; if that is the server's "
                    "name, say with --format where $remote_addr stands",
                    top->score, clients->requests, top->key);
}

int gateway_review(const struct gateway *gateway, const struct clients *clients)
{
    uint64_t entries = gateway->on_route + gateway->unmatched;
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
    note_proxies(gateway, clients);
    note_virtual_host(clients);
    return EXIT_DONE;
}
