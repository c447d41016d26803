#include "http/visit.h"

#include "http/path.h"

/* Of a path's length times its number of readings, which is what matching it costs. */
#define MAX_PATH_WORK ((size_t)1 << 17)

void visit_begin(struct visit *visit, const ration_config *config,
                 const ration_http_request *request)
{
    visit->request = request;
    visit->trail = (struct trail){.client = request->peer};
    visit->address_prefixes = 0;
    buffer_init(&visit->scratch);
    struct span name = span_of(config->server.address_header);
    /* Several lines of one header are one list, which is read from its end. */
    for (size_t i = request->flags & RATION_PEER_IS_CLIENT ? 0 : request->header_count; i-- > 0;)
        if (spans_are_alike(header_name(&request->headers[i]), name) &&
            !trail_follow(config, header_value(&request->headers[i]), &visit->trail))
            break;
    visit->client = visit->trail.client;
}

ration_status visit_fail_for_client(const struct visit *visit, const ration_config *config,
                                    ration_error *error)
{
    char proxy[RATION_TEXT_SIZE];
    network_format(&(struct network){visit->client, 128}, proxy);
    return fail(error, RATION_INVALID,
                "%s from the trusted proxy %s has \"%s\" where the client's address belongs; have "
                "the proxy write the address, or set address_header in [server]",
                config->server.address_header, proxy,
                SHOWN_BYTES(visit->trail.entry.from, span_len(visit->trail.entry)));
}

/* The header's last value. `*agreed` is cleared if it has a different one too. */
static struct span forwarded(const ration_http_request *request, struct span name, bool *agreed)
{
    struct span last = span_of("");
    for (size_t i = 0; i < request->header_count; i++) {
        if (!spans_are_alike(header_name(&request->headers[i]), name))
            continue;
        struct span value = header_value(&request->headers[i]);
        *agreed &= span_is_empty(last) || spans_are_equal(last, value);
        last = value;
    }
    return last;
}

/* If the target is a whole URL, cuts off and returns all that precedes its path. */
static struct span cut_authority(struct span *target)
{
    const char *c = target->from;
    while (c < target->to && (is_letter(*c) || is_digit(*c) || *c == '+' || *c == '-' || *c == '.'))
        c++;
    if (c == target->from || target->to - c < 2 || c[0] != ':' || c[1] != '/')
        return span_of("");
    target->from = c + 1;
    if (span_len(*target) < 2 || target->from[1] != '/')
        return span_of("");
    struct span authority = {target->from + 2, target->from + 2};
    while (authority.to < target->to && strchr("/\\?#", *authority.to) == NULL)
        authority.to++;
    target->from = authority.to;
    return authority;
}

static bool is_bracketed(struct span host)
{
    return span_len(host) > 2 && *host.from == '[' && host.to[-1] == ']';
}

/* The usual Host, which needs no reading: a name in lower case, and perhaps a port. Else empty. */
static struct span plain_host(struct span text)
{
    const char *c = text.from;
    while (c < text.to && ((*c >= 'a' && *c <= 'z') || *c == '.' || is_digit(*c) || *c == '-'))
        c++;
    struct span host = {text.from, c};
    if (c < text.to && *c == ':')
        for (c++; c < text.to && is_digit(*c);)
            c++;
    bool is_plain = c == text.to && !span_is_empty(host) && host.to[-1] != '.' &&
                    span_len(host) <= MAX_HOST_LEN;
    return is_plain ? host : span_of("");
}

/* A URL's own host comes before the Host header, but not to every back end. */
static void read_host(struct visit *visit, struct span in_header, struct span in_url)
{
    visit->host = plain_host(in_header);
    if (!span_is_empty(visit->host) && span_is_empty(in_url))
        return;
    struct span host = host_of_authority(in_header);
    visit->host_is_sure &= !span_has(in_header, ',') && !span_has(in_header, '@');
    if (!span_is_empty(in_url)) {
        struct span own = host_of_authority(in_url);
        visit->host_is_sure &= span_is_empty(host) || spans_are_alike(host, own);
        host = own;
    }
    if (span_len(host) > MAX_HOST_LEN || !(span_is_name(host) || is_bracketed(host)))
        host.to = host.from;
    for (size_t i = 0; i < span_len(host); i++)
        visit->host_text[i] = ascii_lower(host.from[i]);
    visit->host = span_at(visit->host_text, span_len(host));
}

static ration_status read_target(struct visit *visit, const ration_config *config, struct span host,
                                 struct span target, ration_error *error)
{
    bool is_known = !span_is_empty(target);
    struct span authority = cut_authority(&target);
    visit->host = span_of("");
    if (config->reads_host)
        read_host(visit, host, authority);
    visit->path = span_cut(&target, '?');
    visit->query = target;
    if (is_known && span_is_empty(visit->path))
        visit->path = span_of("/");
    if (span_len(visit->path) > MAX_PATH_WORK)
        return fail(error, RATION_INVALID, "the path is %zu bytes long, and the most is %zu",
                    span_len(visit->path), MAX_PATH_WORK);
    visit->path_is_plain = path_is_plain(visit->path);
    unsigned ambiguities = visit->path_is_plain ? 0 : path_ambiguities(visit->path);
    visit->path_is_too_odd = ambiguities != 0 && span_len(visit->path) > MAX_PATH_WORK >>
                                                     __builtin_popcount(ambiguities);
    visit->ambiguities = visit->path_is_too_odd ? 0 : ambiguities;
    return RATION_OK;
}

static ration_status read_forwarded(struct visit *visit, const ration_config *config,
                                    bool needs_path, ration_error *error)
{
    const ration_http_request *request = visit->request;
    if (!trail_is_trusted(config, &(struct trail){.client = request->peer})) {
        if (!needs_path)
            return read_target(visit, config, span_of(""), span_of(""), error);
        char peer[RATION_TEXT_SIZE];
        network_format(&(struct network){request->peer, 128}, peer);
        return fail(error, RATION_INVALID,
                    "X-Forwarded-Uri is believed only from a trusted proxy, which %s is not; add "
                    "the gateway to trusted_proxies in [server]",
                    peer);
    }
    bool one_method = true;
    bool one_target = true;
    struct span method = forwarded(request, span_of("X-Forwarded-Method"), &one_method);
    struct span host = forwarded(request, span_of("X-Forwarded-Host"), &visit->host_is_sure);
    struct span target = forwarded(request, span_of("X-Forwarded-Uri"), &one_target);
    if (needs_path && (span_is_empty(target) || !one_target))
        return fail(error, RATION_INVALID,
                    "X-Forwarded-Uri %s; have the gateway set it to the request's path and query",
                    one_target ? "is missing" : "has two values");
    if (one_method && span_is_name(method))
        visit->method = method;
    return read_target(visit, config, host, target, error);
}

ration_status visit_read_route(struct visit *visit, const ration_config *config, bool needs_path,
                               ration_error *error)
{
    const ration_http_request *request = visit->request;
    visit->method = span_of("");
    visit->host_is_sure = true;
    if (request->flags & RATION_FORWARDED)
        return read_forwarded(visit, config, needs_path, error);
    struct span target = span_trim(span_of(request->target));
    if (needs_path && span_is_empty(target))
        return fail(error, RATION_INVALID, "the request has no path");
    visit->method = span_trim(span_of(request->method));
    return read_target(visit, config, span_of(request->host), target, error);
}
