#include "http/client.h"

#define DEFAULT_IPV6_PREFIX 64

static bool is_port_or_nothing(struct span span)
{
    if (span.from == span.to)
        return true;
    if (*span.from++ != ':' || span.from == span.to || span_len(span) > strlen("65535"))
        return false;
    while (span.from < span.to && is_digit(*span.from))
        span.from++;
    return span.from == span.to;
}

/* "2001:db8::1:443", as CloudFront writes an address and its port. */
static bool read_before_port(struct span text, ration_address *address)
{
    const char *colon = memrchr(text.from, ':', span_len(text));
    return colon != NULL && is_port_or_nothing((struct span){colon, text.to}) &&
           address_read(text.from, (size_t)(colon - text.from), address);
}

static bool read_host(struct span text, ration_address *address)
{
    struct span host = text;
    struct span port = {text.to, text.to};
    const char *colon = span_find(text, ':');
    if (text.from < text.to && *text.from == '[') {
        host = (struct span){text.from + 1, span_find(text, ']')};
        if (host.to == text.to)
            return false;
        port.from = host.to + 1;
    } else if (colon < text.to && span_find((struct span){colon + 1, text.to}, ':') == text.to) {
        host.to = port.from = colon;
    }
    if (colon < host.to)
        host.to = span_find(host, '%');
    return (is_port_or_nothing(port) && address_read(host.from, span_len(host), address)) ||
           read_before_port(text, address);
}

ration_status ration_address_parse(const char *text, size_t len, ration_address *address,
                                   ration_error *error)
{
    if (text == NULL || address == NULL)
        return fail(error, RATION_INVALID, "the text or the address is NULL");
    if (read_host(span_trim((struct span){text, text + len}), address))
        return RATION_OK;
    *address = (ration_address){0};
    return fail(error, RATION_INVALID, "\"%s\" is not an IPv4 or IPv6 address",
                SHOWN_BYTES(text, len));
}

/* ---- Keys ------------------------------------------------------------------------------------ */

static int prefix_of(const ration_address *address, int ipv4_prefix, int ipv6_prefix)
{
    ration_address client = address_untranslated(address);
    return address_is_ipv4(&client) ? IPV4_PREFIX + ipv4_prefix : ipv6_prefix;
}

int client_prefix(const ration_policy *policy, const ration_address *client)
{
    return prefix_of(client, policy->ipv4_prefix, policy->ipv6_prefix);
}

size_t client_key(const ration_address *client, int prefix, char key[RATION_TEXT_SIZE])
{
    ration_address inner = address_untranslated(client);
    struct network network = network_of(&inner, prefix);
    return network_format(&network, key);
}

size_t ration_address_key(const ration_address *address, int ipv6_prefix,
                          char key[RATION_TEXT_SIZE])
{
    if (ipv6_prefix < 1 || ipv6_prefix > 128)
        ipv6_prefix = DEFAULT_IPV6_PREFIX;
    return client_key(address, prefix_of(address, 32, ipv6_prefix), key);
}

static bool contain_client(struct networks networks, const ration_address *address)
{
    if (networks.count == 0)
        return false;
    ration_address inner = address_untranslated(address);
    return networks_contain(networks, address) ||
           (memcmp(&inner, address, sizeof inner) != 0 && networks_contain(networks, &inner));
}

bool policy_exempts(const ration_policy *policy, const ration_address *address)
{
    return contain_client(policy->exempt, address) ||
           contain_client(policy->config->exempt, address);
}

/* ---- Proxies --------------------------------------------------------------------------------- */

/* Cuts off what follows the last `mark` that is not in quotes. From the end, because the start is
 * the client's own, and may open a quote that it never closes. False if it was all there is. */
static bool cut_last(struct span *list, char mark, struct span *last)
{
    const char *c = list->to;
    for (bool is_quoted = false; c > list->from && (is_quoted || c[-1] != mark); c--)
        is_quoted ^= c[-1] == '"' && !(is_quoted && c - 1 > list->from && c[-2] == '\\');
    *last = span_trim((struct span){c, list->to});
    list->to = c - (c > list->from);
    return c > list->from;
}

/* The value of `for` in an element of RFC 7239; empty if it has none, or two. */
static struct span node_of(struct span element)
{
    struct span node = span_of("");
    size_t count = 0;
    for (bool has_more = true; has_more;) {
        struct span pair;
        has_more = cut_last(&element, ';', &pair);
        if (span_is(span_trim(span_cut(&pair, '=')), "for") && count++ == 0)
            node = span_trim(pair);
    }
    if (span_len(node) >= 2 && *node.from == '"' && node.to[-1] == '"')
        node = (struct span){node.from + 1, node.to - 1};
    const char *hidden_port = memmem(node.from, span_len(node), ":_", 2);
    return count > 1 ? span_of("") : (struct span){node.from, hidden_port ? hidden_port : node.to};
}

static bool read_entry(const ration_config *config, struct span entry, ration_address *address)
{
    enum address_form form = config != NULL ? config->address_form : ADDRESS_PLAIN;
    if (form == ADDRESS_RFC_7239)
        entry = node_of(entry);
    /* So nginx names the peer of a Unix socket. */
    if (span_is(entry, "unix:"))
        entry = span_of("127.0.0.1");
    return (form == ADDRESS_WITH_PORT && read_before_port(entry, address)) ||
           read_host(entry, address);
}

bool trail_is_trusted(const ration_config *config, const struct trail *trail)
{
    if (config == NULL)
        return networks_contain(loopback_networks, &trail->client);
    return trail->hops < config->trusted_hops || networks_contain(config->trusted, &trail->client);
}

bool trail_follow(const ration_config *config, struct span line, struct trail *trail)
{
    bool has_more = !span_is_empty(span_trim(line));
    while (has_more && trail_is_trusted(config, trail)) {
        ration_address earlier;
        has_more = cut_last(&line, ',', &trail->entry);
        trail->is_broken = !read_entry(config, trail->entry, &earlier);
        if (trail->is_broken)
            return false;
        trail->client = earlier;
        trail->hops++;
        if (!has_more)
            return true;
    }
    return false;
}

ration_address ration_address_client(const ration_config *config, const ration_address *peer,
                                     const char *forwarded_for, size_t len)
{
    struct trail trail = {.client = *peer};
    if (forwarded_for != NULL)
        trail_follow(config, span_at(forwarded_for, len), &trail);
    return trail.client;
}
