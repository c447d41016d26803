/* ration suggest --policy-file. It goes through the requests three times: to choose policies, to
 * find their limits, and to replay the very text that it prints. */
#include "commands.h"
#include "replay/peaks.h"
#include "replay/routes.h"
#include "replay/site.h"

#include <ctype.h>

#define MAX_LOGINS 2
#define MAX_HEAVY_ROUTES 3
#define MAX_DRAFTS (3 + MAX_LOGINS + MAX_HEAVY_ROUTES) /* with site, probes and networks */
#define SHOWN 3                                        /* of the keys or paths in a comment */
#define LEAST_EVIDENCE 20                              /* requests, or a network's clients */
#define HEAVY_PERCENT 10

/* The first is for the whole site. */
static struct draft {
    char name[40];
    char purpose[400];
    char settings[400]; /* whole lines, but for `limits` and `shadow` */
    char limits[RATION_TEXT_SIZE];
    long long least_per_minute; /* 0 if its limits do not depend on the traffic */
    bool counts_networks;
    struct peaks peaks;
} drafts[MAX_DRAFTS];
static size_t draft_count;
static bool sees_responses; /* some draft does */

static struct ranking most_refused[MAX_DRAFTS];
static ration_config *config; /* the drafts, as they stand */
static FILE *visits;          /* in order, since a pipe can be read only once */

/* ---- Which policies -------------------------------------------------------------------------- */

static bool is_taken(const char *name)
{
    for (size_t i = 0; i < draft_count; i++)
        if (strcmp(drafts[i].name, name) == 0)
            return true;
    return false;
}

/* `more` has further lines of settings. The limits are provisional. */
static struct draft *add(const char *name, const char *purpose, const char *match, const char *more)
{
    struct draft *draft = &drafts[draft_count];
    snprintf(draft->name, sizeof draft->name, "%.30s", name);
    for (unsigned char number = 2; is_taken(draft->name); number++)
        snprintf(draft->name, sizeof draft->name, "%.30s-%d", name, number);
    snprintf(draft->purpose, sizeof draft->purpose, "%s", purpose);
    snprintf(draft->settings, sizeof draft->settings, "match = %s\n%s", match, more);
    strcpy(draft->limits, "1/min");
    draft_count++;
    return draft;
}

static void add_login(const struct rank *login)
{
    static const struct {
        const char *purpose;
        const char *settings;
    } by_success[] = {
        [SUCCESS_UNKNOWN] =
            {"A login. The log does not tell success from failure, so every attempt counts.",
             "penalty = 15m, 1h\n"},
        [SUCCESS_IS_REDIRECT] =
            {"A login. Redirects are given back: check that a wrong password gets none.",
             "refund = 3xx\npenalty = 15m, 1h\n"},
        [SUCCESS_IS_NO_ERROR] =
            {"A login. Only errors count: check that a wrong password gets one.",
             "refund = 2xx, 3xx\npenalty = 15m, 1h\n"},
    };
    char match[sizeof "POST " + RANKED_KEY_SIZE];
    sprintf(match, "POST %s", login->key);
    struct draft *draft =
        add("login", by_success[login->figure].purpose, match, by_success[login->figure].settings);
    strcpy(draft->limits, "10/15m");
    sees_responses |= login->figure != SUCCESS_UNKNOWN;
}

static void add_probes(void)
{
    struct draft *draft =
        add("probes", "Clients that ask for many paths that are not there,\n# such as", "/*",
            "count = 404\npenalty = 1h\n");
    for (size_t i = 0; i < ranking_count(&routes.missing, SHOWN); i++)
        sprintf(strchr(draft->purpose, '\0'), "%s %.60s", i > 0 ? "," : "",
                routes.missing.ranks[i].key);
    strcpy(draft->limits, "20/min, 100/h");
    sees_responses = true;
}

static void add_route(const char *pattern)
{
    char name[32] = "";
    size_t len = 0;
    for (const char *at = pattern; *at != '\0' && len < 24; at++)
        if (isalnum((unsigned char)*at))
            name[len++] = *at;
        else if (len > 0 && isalnum((unsigned char)at[1]))
            name[len++] = '-';
    bool is_fit = len > 1 && isalpha((unsigned char)*name);
    add(is_fit ? name : "route", "One of the busiest routes.", pattern, "")->least_per_minute = 30;
}

static bool is_heavy(const struct rank *rank)
{
    return rank->score >= LEAST_EVIDENCE && rank->score * 100 >= clients.requests * HEAVY_PERCENT;
}

static void choose_policies(void)
{
    add("site", "Every request of one client.", "/*", "")->least_per_minute = 60;
    for (size_t i = 0; i < ranking_count(&routes.logins, MAX_LOGINS); i++)
        add_login(&routes.logins.ranks[i]);
    if (routes.not_found >= LEAST_EVIDENCE || routes.missing.count >= LEAST_EVIDENCE / 4)
        add_probes();
    for (size_t i = 0; i < MAX_HEAVY_ROUTES && is_heavy(&routes.heavy.ranks[i]); i++)
        add_route(routes.heavy.ranks[i].key);
    bool is_crowded = false;
    for (size_t i = 0; i < clients.networks.count && is_heavy(&clients.networks.ranks[i]); i++)
        is_crowded |= clients.networks.ranks[i].figure >= LEAST_EVIDENCE;
    if (is_crowded) {
        char prefixes[64];
        sprintf(prefixes, "ipv4_prefix = %d\nipv6_prefix = %d\n", NETWORK_IPV4_PREFIX,
                NETWORK_IPV6_PREFIX);
        struct draft *draft =
            add("networks", "Every request of one network, for a scraper with many addresses.",
                "/*", prefixes);
        draft->least_per_minute = 120;
        draft->counts_networks = true;
    }
}

/* ---- Their limits ---------------------------------------------------------------------------- */

static long long round_up(long long number)
{
    static const long long steps[] = {10, 15, 20, 30, 40, 60, 80};
    for (long long scale = 1;; scale *= 10)
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            if (steps[i] * scale >= number)
                return steps[i] * scale;
}

/* Half as much again as the heaviest ordinary client. Three quarters of the clients are ordinary,
 * and so is each heavier one until there is a gap, or only one in a thousand is left. */
static long long limit_by_traffic(const struct draft *draft, size_t period)
{
    long long least = draft->least_per_minute * (period == PER_HOUR ? 10 : 1);
    const uint32_t *sorted = draft->peaks.sorted[period];
    size_t place = (draft->peaks.count + 2) / 4;
    while (place > draft->peaks.count / 1000 &&
           (sorted[place - 1] <= least || sorted[place - 1] <= 3 * (long long)sorted[place]))
        place--;
    long long limit = round_up(sorted[place] + (long long)sorted[place] / 2);
    return limit > least ? limit : least;
}

/* A route may have no clients but scrapers, so it gets no more than the site. */
static long long choose_limit(const struct draft *draft, size_t period)
{
    long long own = limit_by_traffic(draft, period);
    long long most = limit_by_traffic(&drafts[0], period);
    return own < most || draft->counts_networks ? own : most;
}

static void choose_limits(struct draft *draft)
{
    peaks_sum_up(&draft->peaks);
    long long per_minute = choose_limit(draft, PER_MINUTE);
    long long per_hour = choose_limit(draft, PER_HOUR);
    if (traffic_covers(RATION_HOUR) && per_hour > per_minute && per_hour < 60 * per_minute)
        sprintf(draft->limits, "%lld/min, %lld/h", per_minute, per_hour);
    else
        sprintf(draft->limits, "%lld/min", per_minute);
}

/* ---- The file -------------------------------------------------------------------------------- */

/* False if the library would not read the text, as a value in a file, as just that. */
static bool write_setting(const char *name, const char *value, FILE *out)
{
    for (const char *at = value; *at != '\0'; at++)
        if (iscntrl((unsigned char)*at) || char_is_in(*at, "#;"))
            return false;
    const char *quote = strchr(value, '"') != NULL && strchr(value, '\'') == NULL ? "'" : "";
    fprintf(out, "%s = %s%s%s\n", name, quote, value, quote);
    return true;
}

static void write_access_log(FILE *out)
{
    fputs("# Where ration serve learns the responses. Middleware sees them by itself.\n", out);
    const char *format = option_value(OPTION_FORMAT);
    char *path = traffic.newest_path != NULL ? realpath(traffic.newest_path, NULL) : NULL;
    if (path == NULL || (format != NULL && !write_setting("log_format", format, out)) ||
        !write_setting("access_log", path, out))
        fputs("# access_log = /var/log/nginx/access.log\n", out);
    free(path);
}

/* Only a file's text shows whom it trusts. */
static void write_trust(FILE *out)
{
    char *text = text_of_config(gateway.trust);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) != NULL;)
        if (text_starts_with(text_of(line), "trusted_proxies "))
            fprintf(out, "%s\n", line);
    free(text);
    if (gateway.address_header != NULL)
        fprintf(out, "address_header = %s\n", gateway.address_header);
}

static void write_refusals(size_t index, FILE *out)
{
    const struct site_policy *policy = &site.policies[index];
    fprintf(out, "# Would have refused %lld of %lld requests", policy->refused, policy->requests);
    if (policy->refused_keys == 0)
        fputs(": nobody.\n", out);
    else
        fprintf(out, ", from %lld %s%s:\n", policy->refused_keys,
                drafts[index].counts_networks ? "network" : "client",
                policy->refused_keys > 1 ? "s" : "");
    long long shown = (long long)ranking_count(&most_refused[index], 5);
    for (const struct rank *rank = most_refused[index].ranks;
         rank < most_refused[index].ranks + shown; rank++)
        fprintf(out, "#   %s (%lld)\n", rank->key, rank->score);
    if (policy->refused_keys > shown)
        fprintf(out, "#   and %lld more\n", policy->refused_keys - shown);
}

static void write_file(FILE *out)
{
    fprintf(out, "# Suggested from %lld requests of %lld clients.\n", clients.requests,
            clients.count);
    fputs(
        "# Every policy is a shadow, and refuses nobody. To switch one on, delete its last line.\n",
        out);
    if (clients.networks.count > 0)
        fputs("#\n# The heaviest networks:\n", out);
    for (size_t i = 0; i < ranking_count(&clients.networks, SHOWN); i++) {
        const struct rank *network = &clients.networks.ranks[i];
        fprintf(out, "#   %s (%lld requests, %lld client%s)\n", network->key, network->score,
                network->figure, network->figure > 1 ? "s" : "");
    }
    if (gateway.trust != NULL || gateway.ipv6_prefix != POLICY_IPV6_PREFIX || sees_responses)
        fputs("\n[server]\n", out);
    if (gateway.trust != NULL)
        write_trust(out);
    if (gateway.ipv6_prefix != POLICY_IPV6_PREFIX)
        fprintf(out, "ipv6_prefix = %d\n", gateway.ipv6_prefix);
    if (sees_responses)
        write_access_log(out);
    for (size_t i = 0; i < draft_count; i++) {
        fprintf(out, "\n[policy %s]\n# %s\n", drafts[i].name, drafts[i].purpose);
        if (i < site.count)
            write_refusals(i, out);
        fprintf(out, "%slimits = %s\nshadow = on\n", drafts[i].settings, drafts[i].limits);
    }
}

static void parse_drafts(void)
{
    char *text = NULL;
    size_t len;
    FILE *out = allocated(open_memstream(&text, &len));
    write_file(out);
    if (fclose(out) != 0)
        die_without_memory();
    ration_config_free(config);
    must(ration_config_parse(text, len, "the suggested file", &config, &last_error));
    free(text);
}

/* ---- The three passes ------------------------------------------------------------------------ */

static bool keep_visit(const struct visit *visit, struct text client)
{
    (void)client;
    ration_http_request request = visit_request(visit);
    if (request.target != NULL)
        routes_add(request.method, request.target, visit->details->status);
    size_t size = sizeof *visit->details + visit->details->text_size;
    check_temporary_file(fwrite(visit, sizeof *visit, 1, visits) == 1 &&
                         fwrite(visit->details, size, 1, visits) == 1);
    return true;
}

static void visit_again(bool (*on_visit)(const struct visit *))
{
    check_temporary_file(fseek(visits, 0, SEEK_SET) == 0);
    for (long long i = 0; i < clients.requests; i++) {
        struct visit visit;
        struct details head = {0};
        check_temporary_file(fread(&visit, sizeof visit, 1, visits) == 1 &&
                             fread(&head, sizeof head, 1, visits) == 1);
        visit.details = allocated(malloc(sizeof head + head.text_size));
        *visit.details = head;
        check_temporary_file(fread(visit.details->text, head.text_size, 1, visits) == 1);
        traffic.now_us = visit.time_us;
        on_visit(&visit);
        free(visit.details);
    }
}

static bool measure_visit(const struct visit *visit)
{
    ration_http_request request = visit_request(visit);
    ration_group *group = gateway_match(NULL, config, NULL, &request);
    for (size_t i = 0; group != NULL && i < group->count; i++) {
        const ration_member *member = group->members[i];
        struct draft *draft = &drafts[ration_policy_describe(member->policy)->index];
        if (draft->least_per_minute > 0)
            peaks_add(&draft->peaks, (struct text){member->key, member->key_len}, visit->time_us);
    }
    ration_group_free(group);
    return true;
}

int command_propose(void)
{
    visits = tmpfile();
    check_temporary_file(visits != NULL);
    gateway.keeps_requests = true;
    traffic_read(options.operands, keep_visit);
    if (!routes.has_paths)
        reject("the log has no paths, so no policy could match; say with --format "
               "where $request stands, or leave out --policy-file");
    routes_sum_up();
    choose_policies();
    parse_drafts();

    visit_again(measure_visit);
    for (size_t i = 0; i < draft_count; i++)
        if (drafts[i].least_per_minute > 0)
            choose_limits(&drafts[i]);
    parse_drafts();

    site.most_refused = most_refused;
    site_open(config);
    traffic_open_store();
    visit_again(site_take);
    site_sum_up();
    write_file(stdout);
    return EXIT_DONE;
}
