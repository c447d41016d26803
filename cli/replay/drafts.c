#include "replay/drafts.h"

#include "replay/setting.h"
#include "replay/suggestion.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#define MAX_LOGINS 2
#define MAX_HEAVY_ROUTES 3
#define SHOWN 3           /* of the keys or paths in a comment */
#define LEAST_EVIDENCE 20 /* requests, or a network's clients */
#define HEAVY_PERCENT 10

_Static_assert(MAX_DRAFTS >= 3 + MAX_LOGINS + MAX_HEAVY_ROUTES, "with site, probes and networks");

/* ---- Which policies -------------------------------------------------------------------------- */

static bool is_taken(const struct drafts *drafts, const char *name)
{
    for (size_t i = 0; i < drafts->count; i++)
        if (strcmp(drafts->all[i].name, name) == 0)
            return true;
    return false;
}

__attribute__((format(printf, 4, 5))) static struct draft *
add(struct drafts *drafts, const char *name, const char *purpose, const char *settings, ...)
{
    struct draft *draft = &drafts->all[drafts->count];
    snprintf(draft->name, sizeof draft->name, "%.30s", name);
    for (unsigned char number = 2; is_taken(drafts, draft->name); number++)
        snprintf(draft->name, sizeof draft->name, "%.30s-%d", name, number);
    snprintf(draft->purpose, sizeof draft->purpose, "%s", purpose);
    va_list arguments;
    va_start(arguments, settings);
    vsnprintf(draft->settings, sizeof draft->settings, settings, arguments);
    va_end(arguments);
    strcpy(draft->limits, "1/min");
    draft->peaks = peaks_create();
    drafts->count++;
    return draft;
}

static void add_login(struct drafts *drafts, const struct rank *login)
{
    static const struct {
        const char *purpose;
        const char *refund;
    } by_success[] = {
        [SUCCESS_UNKNOWN] =
            {"A login. The log does not tell success from failure, so every attempt "
             "counts.",
             ""},
        [SUCCESS_IS_REDIRECT] =
            {"A login. Redirects are given back: check that a wrong password gets none.",
             "refund = 3xx\n"},
        [SUCCESS_IS_NO_ERROR] =
            {"A login. Only errors count: check that a wrong password gets one.",
             "refund = 2xx, 3xx\n"},
    };
    struct draft *draft =
        add(drafts, "login", by_success[login->figure].purpose,
            "match = POST %s\n%spenalty = 15m, 1h\n", login->key, by_success[login->figure].refund);
    strcpy(draft->limits, "10/15m");
    draft->sees_responses = login->figure != SUCCESS_UNKNOWN;
}

static void add_probes(struct drafts *drafts, const struct ranking *missing)
{
    struct draft *draft =
        add(drafts, "probes", "Clients that ask for many paths that are not there,\n# such as",
            "match = /*\ncount = 404\npenalty = 1h\n");
    for (size_t i = 0; i < ranking_count(missing, SHOWN); i++) {
        size_t len = strlen(draft->purpose);
        snprintf(draft->purpose + len, sizeof draft->purpose - len, "%s %.60s", i > 0 ? "," : "",
                 missing->ranks[i].key);
    }
    strcpy(draft->limits, "20/min, 100/h");
    draft->sees_responses = true;
}

static void add_route(struct drafts *drafts, const struct rank *route)
{
    char name[RANKED_KEY_SIZE];
    size_t len = 0;
    for (const char *at = route->key; *at != '\0' && len < 24; at++)
        if (isalnum((unsigned char)*at))
            name[len++] = *at;
        else if (len > 0 && isalnum((unsigned char)at[1]))
            name[len++] = '-';
    name[len] = '\0';
    add(drafts, len > 1 && isalpha((unsigned char)*name) ? name : "route",
        "One of the busiest routes.", "match = %s\n", route->key)
        ->least_per_minute = 30;
}

static bool is_heavy(const struct rank *rank, uint64_t requests)
{
    return rank->score >= LEAST_EVIDENCE && rank->score * 100 >= requests * HEAVY_PERCENT;
}

static bool has_crowded_network(const struct clients *clients)
{
    for (size_t i = 0; i < clients->networks.count; i++)
        if (is_heavy(&clients->networks.ranks[i], clients->requests) &&
            clients->networks.ranks[i].figure >= LEAST_EVIDENCE)
            return true;
    return false;
}

void drafts_choose(struct drafts *drafts, const struct traffic *traffic,
                   const struct routes *routes)
{
    uint64_t requests = traffic->clients.requests;
    add(drafts, "site", "Every request of one client.", "match = /*\n")->least_per_minute = 60;
    for (size_t i = 0; i < ranking_count(&routes->logins, MAX_LOGINS); i++)
        add_login(drafts, &routes->logins.ranks[i]);
    if (routes->not_found >= LEAST_EVIDENCE || routes->missing.count >= LEAST_EVIDENCE / 4)
        add_probes(drafts, &routes->missing);
    for (size_t i = 0; i < ranking_count(&routes->heavy, MAX_HEAVY_ROUTES); i++)
        if (is_heavy(&routes->heavy.ranks[i], requests))
            add_route(drafts, &routes->heavy.ranks[i]);
    if (has_crowded_network(&traffic->clients)) {
        struct draft *draft = add(
            drafts, "networks", "Every request of one network, for a scraper with many addresses.",
            "match = /*\nipv4_prefix = %d\nipv6_prefix = %d\n", NETWORK_IPV4_PREFIX,
            NETWORK_IPV6_PREFIX);
        draft->least_per_minute = 120;
        draft->counts_networks = true;
    }
}

/* ---- Their limits ---------------------------------------------------------------------------- */

static uint64_t round_up(uint64_t number)
{
    static const uint64_t steps[] = {10, 15, 20, 30, 40, 60, 80};
    for (uint64_t scale = 1;; scale *= 10)
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            if (steps[i] * scale >= number)
                return steps[i] * scale;
}

/* Half as much again as the heaviest ordinary client. Three quarters of the clients are ordinary,
 * and so is each heavier one until there is a gap, or only one in a thousand is left. */
static uint64_t choose_limit(const struct peaks *peaks, size_t period, uint64_t least)
{
    if (peaks->count == 0)
        return least;
    const uint32_t *sorted = peaks->sorted[period];
    size_t place = (peaks->count + 2) / 4;
    while (place > peaks->count / 1000 &&
           (sorted[place - 1] <= least || sorted[place - 1] <= 3 * (uint64_t)sorted[place]))
        place--;
    uint64_t limit = round_up(sorted[place] + (uint64_t)sorted[place] / 2);
    return limit > least ? limit : least;
}

void drafts_set_limits(struct drafts *drafts, const struct traffic *traffic)
{
    const struct draft *site = &drafts->all[0];
    for (struct draft *draft = drafts->all; draft < drafts->all + drafts->count; draft++) {
        if (draft->least_per_minute == 0)
            continue;
        uint64_t limits[PEAK_PERIODS];
        for (size_t period = PER_MINUTE; period <= PER_HOUR; period++) {
            uint64_t times = period == PER_HOUR ? 10 : 1;
            uint64_t own = choose_limit(&draft->peaks, period, times * draft->least_per_minute);
            /* A route may have no clients but scrapers. */
            uint64_t most = choose_limit(&site->peaks, period, times * site->least_per_minute);
            limits[period] = own < most || draft->counts_networks ? own : most;
        }
        int len =
            snprintf(draft->limits, sizeof draft->limits, "%" PRIu64 "/min", limits[PER_MINUTE]);
        if (traffic_covers(traffic, RATION_HOUR) && limits[PER_HOUR] > limits[PER_MINUTE] &&
            limits[PER_HOUR] < 60 * limits[PER_MINUTE])
            snprintf(draft->limits + len, sizeof draft->limits - (size_t)len, ", %" PRIu64 "/h",
                     limits[PER_HOUR]);
    }
}

/* ---- The file -------------------------------------------------------------------------------- */

/* Whether the library reads the text, as a value in a file, as just that. */
static bool write_setting(const char *name, const char *value, FILE *out)
{
    for (const char *at = value; *at != '\0'; at++)
        if (iscntrl((unsigned char)*at) || char_is_in(*at, "#;"))
            return false;
    fprintf(out,
            strchr(value, '"') != NULL && strchr(value, '\'') == NULL ? "%s = '%s'\n" : "%s = %s\n",
            name, value);
    return true;
}

static void write_access_log(const struct traffic *traffic, const char *format, FILE *out)
{
    fputs("# Where ration serve learns the responses. Middleware sees them by itself.\n", out);
    char *path = traffic->newest_path != NULL ? realpath(traffic->newest_path, NULL) : NULL;
    if (path == NULL || (format != NULL && !write_setting("log_format", format, out)) ||
        !write_setting("access_log", path, out))
        fputs("# access_log = /var/log/nginx/access.log\n", out);
    free(path);
}

static void write_server(const struct drafts *drafts, const struct traffic *traffic,
                         const struct session *session, FILE *out)
{
    const struct gateway *gateway = &traffic->gateway;
    bool sees_responses = false;
    for (size_t i = 0; i < drafts->count; i++)
        sees_responses |= drafts->all[i].sees_responses;
    if (!sees_responses && gateway->trust == NULL && gateway->ipv6_prefix == POLICY_IPV6_PREFIX)
        return;
    fputs("\n[server]\n", out);
    if (gateway->trust != NULL)
        setting_copy(gateway->trust, "trusted_proxies", out);
    if (gateway->address_header != NULL)
        setting_copy(gateway->trust, "address_header", out);
    if (gateway->ipv6_prefix != POLICY_IPV6_PREFIX)
        fprintf(out, "ipv6_prefix = %d\n", gateway->ipv6_prefix);
    if (sees_responses)
        write_access_log(traffic, session_option(session, OPTION_FORMAT), out);
}

static void write_refusals(const struct draft *draft, FILE *out)
{
    fprintf(out, "# Would have refused %" PRIu64 " of %" PRIu64 " requests", draft->tally.refused,
            tally_requests(draft->tally));
    if (draft->refused_keys == 0) {
        fputs(": nobody.\n", out);
        return;
    }
    fprintf(out, ", from %" PRIu64 " %s%s:\n", draft->refused_keys,
            draft->counts_networks ? "network" : "client", draft->refused_keys > 1 ? "s" : "");
    size_t shown = ranking_count(&draft->most_refused, 5);
    for (size_t i = 0; i < shown; i++)
        fprintf(out, "#   %s (%" PRIu64 ")\n", draft->most_refused.ranks[i].key,
                draft->most_refused.ranks[i].score);
    if (draft->refused_keys > shown)
        fprintf(out, "#   and %" PRIu64 " more\n", draft->refused_keys - shown);
}

void drafts_write(const struct drafts *drafts, const struct traffic *traffic,
                  const struct session *session, FILE *out)
{
    const struct clients *clients = &traffic->clients;
    fprintf(
        out,
        "# Suggested from %" PRIu64 " requests of %" PRIu64 " clients.\n"
        "# Every policy is a shadow, and refuses nobody. To switch one on, delete its last line.\n",
        clients->requests, clients->count);
    if (clients->networks.count > 0)
        fputs("#\n# The heaviest networks:\n", out);
    for (size_t i = 0; i < ranking_count(&clients->networks, SHOWN); i++) {
        const struct rank *network = &clients->networks.ranks[i];
        fprintf(out, "#   %s (%" PRIu64 " requests, %" PRIu64 " client%s)\n", network->key,
                network->score, network->figure, network->figure > 1 ? "s" : "");
    }
    write_server(drafts, traffic, session, out);
    for (const struct draft *draft = drafts->all; draft < drafts->all + drafts->count; draft++) {
        fprintf(out, "\n[policy %s]\n# %s\n", draft->name, draft->purpose);
        write_refusals(draft, out);
        fprintf(out, "%slimits = %s\nshadow = on\n", draft->settings, draft->limits);
    }
}

void drafts_free(struct drafts *drafts)
{
    for (size_t i = 0; i < drafts->count; i++)
        peaks_free(&drafts->all[i].peaks);
}
