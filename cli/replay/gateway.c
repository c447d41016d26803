#include "replay/gateway.h"

#include "replay/clients.h"
#include "session.h"

#define NEARLY_ALL_PERCENT 90
#define CHECKED_ONE_IN 64
#define FORWARDED_FOR "X-Forwarded-For"

struct gateway gateway;
static const ration_config *route; /* made of --match */
static struct http_request http;   /* of the last entry, if a pattern or a policy needed it */

static struct {
    long long entries;
    long long invalid; /* could not be matched, mostly for want of a path */
    ration_error first_invalid;
    const char *assumed;      /* "host" or "method", once a pattern has fitted for want of one */
    long long untrusted;      /* had a forwarded address, from a peer that is not trusted */
    long long unreadable;     /* had one that cannot be read, from a peer that is */
    long long without_header; /* lines that do not show `address_header` */
} seen;

/* Has the library read an option as the setting of a policy file. */
static ration_config *make_config(enum option id, const char *section, const char *name)
{
    const ration_setting settings[] = {{"policy route", "limits", "1/s"},
                                       {section, name, option_value(id)}};
    ration_config *config;
    option_check(id, ration_config_make(settings, 2, &config, &last_error));
    return config;
}

void gateway_open(int ipv6_prefix)
{
    const ration_policy *policy = session.policy;
    if (session.config != NULL) {
        const ration_config_info *config = ration_config_describe(session.config);
        if (policy == NULL && config->policy_count > 0)
            policy = config->policies[0];
        if (!has_option(OPTION_TRUSTED_PROXIES) &&
            strcasecmp(config->server.address_header, FORWARDED_FOR) != 0)
            gateway.address_header = config->server.address_header;
        gateway.trust = session.config;
    }
    gateway.ipv6_prefix =
        policy != NULL ? ration_policy_describe(policy)->ipv6_prefix : ipv6_prefix;
    if (has_option(OPTION_IPV6_PREFIX))
        gateway.ipv6_prefix =
            (int)option_number(OPTION_IPV6_PREFIX, option_value(OPTION_IPV6_PREFIX), 1, 128);
    if (has_option(OPTION_TRUSTED_PROXIES))
        gateway.trust = make_config(OPTION_TRUSTED_PROXIES, "server", "trusted_proxies");
    if (has_option(OPTION_MATCH))
        route = make_config(OPTION_MATCH, "policy route", "match");
}

/* ---- A request's policies -------------------------------------------------------------------- */

ration_group *gateway_match(ration_store *store, const ration_config *config,
                            const ration_policy *policy, const ration_http_request *request)
{
    ration_group *group = NULL;
    ration_status status = ration_group_match(store, config, policy, request, &group, &last_error);
    if (status != RATION_INVALID)
        must(status);
    else if (seen.invalid++ == 0)
        seen.first_invalid = last_error;
    return group;
}

static size_t count_matches(const ration_config *config, ration_http_request request,
                            const char *host, const char *method)
{
    request.applies = NULL;
    request.host = request.host != NULL ? request.host : host;
    request.method = request.method != NULL ? request.method : method;
    ration_group *group;
    if (ration_group_match(NULL, config, NULL, &request, &group, NULL) != RATION_OK)
        return 0;
    size_t count = group->count;
    ration_group_free(group);
    return count;
}

/* A host or a method that is not known fits every pattern. Whether that mattered shows when one
 * that no pattern names takes its place. */
void gateway_check_assumptions(const ration_config *config, const ration_http_request *request,
                               long long so_far)
{
    if (seen.assumed != NULL || (request->host != NULL && request->method != NULL) ||
        (so_far > CHECKED_ONE_IN && so_far % CHECKED_ONE_IN != 0))
        return;
    size_t count = count_matches(config, *request, NULL, NULL);
    if (request->host == NULL && count_matches(config, *request, "unknown.invalid", NULL) != count)
        seen.assumed = "host";
    else if (request->method == NULL && count_matches(config, *request, NULL, "UNKNOWN") != count)
        seen.assumed = "method";
}

static bool is_on_route(void)
{
    ration_http_request request = http.request;
    request.flags = RATION_PEER_IS_CLIENT;
    ration_group *group = gateway_match(NULL, route, NULL, &request);
    bool fits = group != NULL && group->count > 0;
    ration_group_free(group);
    if (fits)
        gateway_check_assumptions(route, &request, seen.entries - gateway.unmatched - 1);
    gateway.unmatched += !fits;
    return fits;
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
static struct text read_address_header(const struct entry *entry, ration_address *client)
{
    ration_http_request request = http.request;
    request.target = "/";
    request.peer = *client;
    request.applies = never;
    ration_group *group;
    if (ration_group_match(NULL, gateway.trust, NULL, &request, &group, NULL) == RATION_OK) {
        *client = *group->client;
        ration_group_free(group);
    }
    seen.without_header += !http_request_holds(
        &http, entry, (ration_key_part){RATION_KEY_HEADER, gateway.address_header});
    for (size_t i = 0; i < request.header_count; i++)
        if (text_is(header_name(&request.headers[i]), gateway.address_header))
            return header_value(&request.headers[i]);
    return (struct text){0};
}

static ration_address find_client(const struct entry *entry, struct text forwarded)
{
    ration_address peer = entry->address;
    ration_address client = peer;
    if (gateway.address_header != NULL)
        forwarded = read_address_header(entry, &client);
    else if (forwarded.len > 0)
        client = ration_address_client(gateway.trust, &peer, forwarded.at, forwarded.len);
    /* A list that holds the peer was read already, by the server that wrote the log. */
    if (forwarded.len == 0 || !address_is(client, peer) ||
        memmem(forwarded.at, forwarded.len, entry->peer.at, entry->peer.len) != NULL)
        return client;
    static const char any[] = "100::";
    if (address_is(ration_address_client(gateway.trust, &peer, any, strlen(any)), peer))
        seen.untrusted++;
    else
        seen.unreadable++;
    return client;
}

bool gateway_see(const struct entry *entry, struct visit *visit)
{
    seen.entries++;
    struct text forwarded = entry_forwarded_for(entry);
    if (gateway.keeps_requests || route != NULL || gateway.address_header != NULL)
        http_request_build(&http, entry, option_value(OPTION_HOST), forwarded);
    if (route != NULL && !is_on_route())
        return false;
    visit->client =
        entry->peer_is_address ? find_client(entry, forwarded) : address_of_name(entry->peer);
    if (gateway.keeps_requests || !entry->peer_is_address)
        visit->details = details_create(entry, gateway.keeps_requests ? &http : NULL);
    return true;
}

/* ---- Afterwards ------------------------------------------------------------------------------ */

#define LIKE_A_PROXY                                                                               \
    "%lld of %lld requests come from a private address, which may be a proxy's; if the log has "   \
    "X-Forwarded-For, "

static bool is_nearly_all(long long requests)
{
    return requests * 100 >= clients.requests * NEARLY_ALL_PERCENT;
}

static void note_proxies(void)
{
    /* The busiest private address, or the busiest two. Ranks that are not taken are zeroes. */
    const struct rank *first = &clients.private.ranks[0];
    const struct rank *second = is_nearly_all(first->score) ? &(struct rank){0} : first + 1;
    long long theirs = first->score + second->score;
    if (seen.unreadable > 0)
        note("%lld of %lld requests count as their proxy's, since its %s cannot be read; a policy "
             "that counts by "
             "address would reject them",
             seen.unreadable, clients.requests,
             gateway.address_header != NULL ? gateway.address_header : FORWARDED_FOR);
    if (seen.without_header > 0)
        note("the log has no %s header, so %lld requests count as their sender's; if it has "
             "X-Forwarded-For, add --trusted-proxies",
             gateway.address_header, seen.without_header);
    else if (is_nearly_all(theirs) && has_option(OPTION_TRUSTED_PROXIES) && seen.untrusted == 0)
        note(LIKE_A_PROXY "name every proxy in --trusted-proxies, or say with --format where "
                          "$http_x_forwarded_for stands",
             theirs, clients.requests);
    else if (is_nearly_all(theirs))
        note(LIKE_A_PROXY "add --trusted-proxies %s%s%s", theirs, clients.requests, first->key,
             second->score > 0 ? "," : "", second->key);
    else if (is_nearly_all(seen.untrusted))
        note("%lld of %lld requests have a forwarded address, but count as their sender's; if "
             "those are your "
             "proxies, name them in --trusted-proxies",
             seen.untrusted, clients.requests);
}

void gateway_review(void)
{
    if (seen.invalid == seen.entries)
        reject(
            "no request can be matched: %s; if the log has paths, say with --format where $request "
            "stands",
            seen.first_invalid.message);
    if (gateway.unmatched == seen.entries)
        reject("none of the %lld requests fits --match", seen.entries);
    if (seen.assumed != NULL)
        note("the log names no %s, so requests fit the patterns of every %s; %s", seen.assumed,
             seen.assumed,
             strcmp(seen.assumed, "host") == 0 ? "give theirs as --host NAME"
                                               : "say with --format where $request_method stands");
    if (seen.invalid > 0)
        note("%lld of %lld requests cannot be matched, and so fit no pattern; the first: %s",
             seen.invalid, seen.entries, seen.first_invalid.message);
    note_proxies();
    const struct rank *name = &clients.host_names.ranks[0];
    if (is_nearly_all(name->score))
        note("%lld of %lld requests come from %s; if that is the server's name, say with --format "
             "where "
             "$remote_addr stands",
             name->score, clients.requests, name->key);
}
