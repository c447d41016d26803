/* From a client's address to a key. */
#include "base/error.h"
#include "base/scan.h"
#include "config/config.h"

struct span {
    const char *from;
    const char *to;
};

static size_t span_len(struct span span)
{
    return (size_t)(span.to - span.from);
}

static const char *span_find(struct span span, char mark)
{
    const char *found = memchr(span.from, mark, span_len(span));
    return found != NULL ? found : span.to;
}

static struct span span_trim(struct span span)
{
    while (span.from < span.to && (*span.from == ' ' || *span.from == '\t'))
        span.from++;
    while (span.from < span.to && (span.to[-1] == ' ' || span.to[-1] == '\t'))
        span.to--;
    return span;
}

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
    struct network network = network_of(address, address_is_ipv4(address) ? 128 : ipv6_prefix);
    return network_format(&network, key);
}

static bool is_trusted(const ration_config *config, const ration_address *hop)
{
    return config != NULL ? networks_contain(config->trusted, config->trusted_count, hop)
                          : networks_contain(loopback_networks, LOOPBACK_COUNT, hop);
}

ration_address ration_address_client(const ration_config *config, const ration_address *peer,
                                     const char *forwarded_for, size_t len)
{
    ration_address client = *peer;
    while (forwarded_for != NULL && len > 0 && is_trusted(config, &client)) {
        const char *comma = memrchr(forwarded_for, ',', len);
        struct span entry = {comma != NULL ? comma + 1 : forwarded_for, forwarded_for + len};
        ration_address earlier;
        if (!read_host(span_trim(entry), &earlier))
            break;
        client = earlier;
        len = comma != NULL ? (size_t)(comma - forwarded_for) : 0;
    }
    return client;
}

bool ration_policy_exempts(const ration_policy *policy, const ration_address *address)
{
    return networks_contain(policy->exempt, policy->exempt_count, address);
}
