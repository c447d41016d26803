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
    return is_port_or_nothing(port) && address_read(host.from, span_len(host), address);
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

size_t ration_address_key(const ration_address *address, int ipv6_prefix,
                          char key[RATION_TEXT_SIZE])
{
    if (ipv6_prefix < 1 || ipv6_prefix > 128)
        ipv6_prefix = DEFAULT_IPV6_PREFIX;
    ration_address client = address_untranslated(address);
    struct network network = network_of(&client, address_is_ipv4(&client) ? 128 : ipv6_prefix);
    return network_format(&network, key);
}

bool address_is_trusted(const ration_config *config, const ration_address *hop)
{
    return config != NULL ? networks_contain(config->trusted, config->trusted_count, hop)
                          : networks_contain(loopback_networks, LOOPBACK_COUNT, hop);
}

bool address_follow(const ration_config *config, struct span hops, ration_address *client)
{
    while (address_is_trusted(config, client)) {
        const char *comma = memrchr(hops.from, ',', span_len(hops));
        struct span last = {comma != NULL ? comma + 1 : hops.from, hops.to};
        ration_address earlier;
        if (!read_host(span_trim(last), &earlier))
            return false;
        *client = earlier;
        if (comma == NULL)
            return true;
        hops.to = comma;
    }
    return false;
}

ration_address ration_address_client(const ration_config *config, const ration_address *peer,
                                     const char *forwarded_for, size_t len)
{
    ration_address client = *peer;
    if (forwarded_for != NULL)
        address_follow(config, span_at(forwarded_for, len), &client);
    return client;
}

bool ration_policy_exempts(const ration_policy *policy, const ration_address *address)
{
    if (policy->exempt_count == 0)
        return false;
    ration_address client = address_untranslated(address);
    return networks_contain(policy->exempt, policy->exempt_count, address) ||
           networks_contain(policy->exempt, policy->exempt_count, &client);
}
