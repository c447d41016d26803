/* What a policy file may say and still be wrong: ration_config_check(). */
#include "base/glob.h"
#include "config/tiers_file.h"
#include "store/open.h"

#include <netdb.h>
#include <stdarg.h>
#include <stdio.h>

struct checker {
    const ration_config *config;
    ration_warning *warn;
    void *context;
};

/* `policy` is NULL for a warning that is about none. */
__attribute__((format(printf, 3, 4))) static void
warn_of(const struct checker *checker, const ration_policy *policy, const char *format, ...)
{
    ration_error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    const char *file = SHOWN(checker->config->name);
    if (policy != NULL)
        error_prepend(&note, "%s:%d: [policy %s] ", file, policy->line, policy->scope.name);
    else
        error_prepend(&note, "%s: ", file);
    checker->warn(checker->context, note.message);
}

/* ---- Warnings about a policy ----------------------------------------------------------------- */

static void review_patterns(const struct checker *checker, const ration_policy *policy,
                            struct patterns patterns)
{
    static const char methods[] = "get head post put patch delete options connect trace query "
                                  "purge propfind proppatch mkcol copy move lock unlock report "
                                  "search";
    for (size_t i = 0; i < patterns.count; i++) {
        struct span method = patterns.list[i].method;
        struct span host = patterns.list[i].host;
        if (!span_is_empty(method) && !is_one_of(method.from, methods))
            warn_of(checker, policy, "names the method %s, which is not one of HTTP's",
                    SHOWN(method.from));
        if (!span_is_empty(host) && !span_has(host, '.') && !span_has(host, '*') &&
            !span_has(host, ':') && !span_is(host, "localhost"))
            warn_of(checker, policy,
                    "has a pattern for the host %s; if that is part of the path, put / before it",
                    SHOWN_BYTES(host.from, span_len(host)));
        if (patterns.list[i].looks_like_a_regex)
            warn_of(checker, policy,
                    "has a pattern that looks like a regular expression, and is taken literally; * "
                    "is the only wildcard, so write /* for every path, *.example.com for "
                    "subdomains, and /%%2E* for names that start with a dot");
    }
}

/* A skip that fits a match's own text, stars and all, fits whatever that match does. */
static bool is_skipped_whole(const ration_policy *policy, const struct pattern *match)
{
    struct span with_slash = {match->path.from, match->path.to + 1};
    for (size_t i = 0; i < policy->skip.count; i++) {
        const struct pattern *skip = &policy->skip.list[i];
        if ((span_is_empty(skip->method) || spans_are_equal(skip->method, match->method)) &&
            (span_is_empty(skip->host) || glob_fits(skip->host, match->host)) &&
            (glob_fits(skip->path, match->path) || glob_fits(skip->path, with_slash)) &&
            skip->parameter_count == 0)
            return true;
    }
    return false;
}

static void review_matching(const struct checker *checker, const ration_policy *policy)
{
    if (policy->skip.count > 0 && policy->match.count == 0)
        warn_of(checker, policy,
                "has a skip but no match, so /auth never applies it; add match = /*");
    review_patterns(checker, policy, policy->match);
    review_patterns(checker, policy, policy->skip);
    size_t skipped = 0;
    while (skipped < policy->match.count && is_skipped_whole(policy, &policy->match.list[skipped]))
        skipped++;
    if (skipped > 0 && skipped == policy->match.count)
        warn_of(checker, policy, "skips all that it matches");
    if (policy->tiers_file != NULL && tiers_file_is_empty(policy->tiers_file))
        warn_of(checker, policy, "has a tiers file that lists nobody");
}

static void review_limits(const struct checker *checker, const ration_policy *policy)
{
    if (policy->has_rule_in_comment)
        warn_of(checker, policy,
                "has a rule after \" ;\", which starts a comment; write , to go on with the list, "
                "or # for a comment");
    if (policy->penalty.step_count > 0 && strcmp(policy->key->text, "global") == 0)
        warn_of(checker, policy, "has a penalty and key = global, so one refusal blocks everybody");
    if (policy->penalty.step_count > 1 && policy->penalty.memory_us == 0)
        warn_of(checker, policy, "has no penalty_memory, so only the penalty's first step is used");
}

/* ---- Warnings about the whole ---------------------------------------------------------------- */

static bool matches_everything(const ration_policy *policy)
{
    for (size_t i = 0; i < policy->match.count; i++) {
        const struct pattern *match = &policy->match.list[i];
        if (span_is_empty(match->method) && span_is_empty(match->host) &&
            span_is(match->path, "/*") && match->parameter_count == 0)
            return policy->match_header_count == 0;
    }
    return false;
}

static void review(const struct checker *checker)
{
    const ration_config *config = checker->config;
    if (config->policy_count == 0)
        warn_of(checker, NULL,
                "it has no policy, so there is nothing to serve; add a [policy NAME] section");
    size_t catch_alls = 0;
    for (size_t i = 0; i < config->policy_count; i++) {
        review_limits(checker, config->policies[i]);
        review_matching(checker, config->policies[i]);
        catch_alls += matches_everything(config->policies[i]);
    }
    if (catch_alls > RATION_MAX_REQUESTS)
        warn_of(checker, NULL,
                "%zu policies match /*, and a request that meets over %d is an error", catch_alls,
                RATION_MAX_REQUESTS);

    const char *token = config->server.token;
    if (token != NULL && config->token_file == NULL && *token == '$')
        warn_of(checker, NULL,
                "the token starts with $, and is taken literally: $NAME is not expanded; to keep "
                "it out of this file, use token_file");
    for (size_t i = 0; i < config->trusted.count; i++) {
        const struct network *network = &config->trusted.list[i];
        if (network->prefix == (address_is_ipv4(&network->first) ? IPV4_PREFIX : 0))
            warn_of(checker, NULL,
                    "trusted_proxies covers every address, so each client can choose its own key; "
                    "list only your proxies");
    }
}

/* ---- Faults ---------------------------------------------------------------------------------- */

/* A host's name is looked up, as the server will. */
static ration_status check_listen(const ration_server_settings *server, ration_error *error)
{
    struct span name = span_of(server->listen);
    if (span_skip(&name, UNIX_PREFIX "/"))
        return RATION_OK;
    bool has_brackets = span_skip(&name, "[");
    int len = (int)(strrchr(name.from, ':') - name.from) - has_brackets;
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", len, name.from);
    struct addrinfo *found;
    int failure = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure == 0) {
        failure = getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof host, NULL, 0,
                              NI_NUMERICHOST);
        freeaddrinfo(found);
    }
    if (failure != 0)
        return fail(error, RATION_INVALID, "cannot listen on \"%s\": %s", SHOWN(server->listen),
                    gai_strerror(failure));
    ration_address address;
    if (server->token != NULL || (address_read(host, strlen(host), &address) &&
                                  networks_contain(loopback_networks, &address)))
        return RATION_OK;
    return fail(error, RATION_INVALID,
                "listen: %s is beyond loopback, where anyone could unlock keys through /v1; set "
                "token in [server]",
                server->listen);
}

static ration_status find_fault(const ration_config *config, ration_error *error)
{
    if (config->store_url != NULL)
        TRY(store_url_check(config->store_url, error));
    if (config->token_is_withheld)
        return fail(error, RATION_INVALID,
                    "token_file: this user may not read %s; run as the server's user, or change "
                    "the file's permissions",
                    SHOWN(config->token_file));
    return check_listen(&config->server, error);
}

ration_status ration_config_check(const ration_config *config, ration_warning *warn, void *context,
                                  ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (config == NULL)
        return fail(error, RATION_INVALID, "the policy file is NULL");
    if (warn != NULL)
        review(&(struct checker){config, warn, context});
    ration_status status = find_fault(config, error);
    return fail_within(error, status, "%s: ", SHOWN(config->name));
}
