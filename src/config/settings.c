#include "config/settings.h"

#include "config/key_recipe.h"
#include "config/listen.h"
#include "config/store_url.h"
#include "config/token.h"
#include "config/values.h"
#include "store/open.h"

#define MAX_HOPS 16
#define MAX_WORKERS 1024
#define MAX_CONNECTIONS 1000000

const char *const section_names[SECTION_COUNT] = {"store", "policy", "server"};

/* ---- Settings of more than one section ------------------------------------------------------- */

static ration_on_failure *on_failure_of(const struct subject *subject)
{
    return subject->policy != NULL ? &subject->policy->on_failure : &subject->config->on_failure;
}

static ration_status read_on_failure(const struct subject *subject, struct value value,
                                     ration_error *error)
{
    int index;
    TRY(choice_read(value.text, failure_policy_words, "error, accept, refuse or local", &index,
                    error));
    *on_failure_of(subject) = (ration_on_failure)(RATION_ON_FAILURE_ERROR + index);
    return RATION_OK;
}

static void write_on_failure(struct page *page, const struct subject *subject)
{
    if (*on_failure_of(subject) != RATION_ON_FAILURE_UNSET)
        page_put(page, failure_policy_words[*on_failure_of(subject) - RATION_ON_FAILURE_ERROR]);
}

static int *ipv6_prefix_of(const struct subject *subject)
{
    return subject->policy != NULL ? &subject->policy->ipv6_prefix : &subject->config->ipv6_prefix;
}

static int *ipv4_prefix_of(const struct subject *subject)
{
    return subject->policy != NULL ? &subject->policy->ipv4_prefix : &subject->config->ipv4_prefix;
}

static ration_status read_prefix(struct value value, int width, int *prefix, ration_error *error)
{
    int64_t bits;
    TRY(number_read(value.text + (*value.text == '/'), 1, width, &bits, error));
    *prefix = (int)bits;
    return RATION_OK;
}

static ration_status read_ipv4_prefix(const struct subject *subject, struct value value,
                                      ration_error *error)
{
    return read_prefix(value, 32, ipv4_prefix_of(subject), error);
}

static void write_ipv4_prefix(struct page *page, const struct subject *subject)
{
    page_put_number(page, *ipv4_prefix_of(subject));
}

static ration_status read_ipv6_prefix(const struct subject *subject, struct value value,
                                      ration_error *error)
{
    return read_prefix(value, 128, ipv6_prefix_of(subject), error);
}

static void write_ipv6_prefix(struct page *page, const struct subject *subject)
{
    page_put_number(page, *ipv6_prefix_of(subject));
}

static struct networks *exempt_of(const struct subject *subject)
{
    return subject->policy != NULL ? &subject->policy->exempt : &subject->config->exempt;
}

static ration_status read_exempt(const struct subject *subject, struct value value,
                                 ration_error *error)
{
    return networks_read(value, &subject->config->owned, exempt_of(subject), error);
}

static void write_exempt(struct page *page, const struct subject *subject)
{
    networks_write(page, *exempt_of(subject));
}

/* ---- [store] --------------------------------------------------------------------------------- */

static ration_status read_url(const struct subject *subject, struct value value,
                              ration_error *error)
{
    TRY(free_text_check(value, error));
    return store_url_read(value.text, subject->config, error);
}

static void write_url(struct page *page, const struct subject *subject)
{
    page_put(page, subject->config->masked_store_url);
}

/* ---- [policy NAME] --------------------------------------------------------------------------- */

static ration_status read_limits(const struct subject *subject, struct value value,
                                 ration_error *error)
{
    return rules_read(value, subject->policy, error);
}

static void write_limits(struct page *page, const struct subject *subject)
{
    rules_write(page, subject->policy);
}

static ration_status read_wait(const struct subject *subject, struct value value,
                               ration_error *error)
{
    return ration_duration_parse(value.text, &subject->policy->wait_us, error);
}

static void write_wait(struct page *page, const struct subject *subject)
{
    duration_write(page, subject->policy->wait_us);
}

static ration_status read_shadow(const struct subject *subject, struct value value,
                                 ration_error *error)
{
    static const char *const words[] = {"false no off 0", "true yes on 1", NULL};
    int index;
    TRY(choice_read(value.text, words, "true or false", &index, error));
    subject->policy->shadow = index == 1;
    return RATION_OK;
}

static void write_shadow(struct page *page, const struct subject *subject)
{
    page_put(page, subject->policy->shadow ? "true" : "false");
}

static ration_status read_penalty(const struct subject *subject, struct value value,
                                  ration_error *error)
{
    return steps_read(value, &subject->policy->penalty, error);
}

static void write_penalty(struct page *page, const struct subject *subject)
{
    steps_write(page, &subject->policy->penalty);
}

static ration_status read_penalty_memory(const struct subject *subject, struct value value,
                                         ration_error *error)
{
    return ration_duration_parse(value.text, &subject->policy->penalty.memory_us, error);
}

static void write_penalty_memory(struct page *page, const struct subject *subject)
{
    if (subject->policy->penalty.step_count > 0)
        duration_write(page, subject->policy->penalty.memory_us);
}

static ration_status read_match(const struct subject *subject, struct value value,
                                ration_error *error)
{
    ration_policy *policy = subject->policy;
    return patterns_read(value, &subject->config->owned, &policy->match, &policy->match_count,
                         error);
}

static void write_match(struct page *page, const struct subject *subject)
{
    patterns_write(page, subject->policy->match, subject->policy->match_count);
}

static ration_status read_skip(const struct subject *subject, struct value value,
                               ration_error *error)
{
    ration_policy *policy = subject->policy;
    return patterns_read(value, &subject->config->owned, &policy->skip, &policy->skip_count, error);
}

static void write_skip(struct page *page, const struct subject *subject)
{
    patterns_write(page, subject->policy->skip, subject->policy->skip_count);
}

static ration_status read_key(const struct subject *subject, struct value value,
                              ration_error *error)
{
    subject->policy->sets_key = !value.is_default;
    return key_recipe_parse(value.text, &subject->config->owned, &subject->policy->key, error);
}

static void write_key(struct page *page, const struct subject *subject)
{
    page_put(page, subject->policy->sets_key ? subject->policy->key->text : NULL);
}

static ration_status read_match_header(const struct subject *subject, struct value value,
                                       ration_error *error)
{
    ration_policy *policy = subject->policy;
    return header_patterns_read(value, &subject->config->owned, &policy->match_header,
                                &policy->match_header_count, error);
}

static void write_match_header(struct page *page, const struct subject *subject)
{
    header_patterns_write(page, subject->policy->match_header, subject->policy->match_header_count);
}

/* `is_set` is the policy's `refunds` or its `counts`. */
static ration_status read_responses(ration_policy *policy, bool *is_set, struct value value,
                                    ration_error *error)
{
    if (is_one_of(value.text, "none"))
        return RATION_OK;
    if (policy->refunds || policy->counts)
        return fail(error, RATION_INVALID,
                    "a policy either takes first, with refund, or afterwards, with count; keep "
                    "one, or make two policies");
    *is_set = true;
    return statuses_read(value, &policy->statuses, error);
}

static ration_status read_refund(const struct subject *subject, struct value value,
                                 ration_error *error)
{
    return read_responses(subject->policy, &subject->policy->refunds, value, error);
}

static void write_refund(struct page *page, const struct subject *subject)
{
    page_put(page, subject->policy->info.refund);
}

static ration_status read_count(const struct subject *subject, struct value value,
                                ration_error *error)
{
    return read_responses(subject->policy, &subject->policy->counts, value, error);
}

static void write_count(struct page *page, const struct subject *subject)
{
    page_put(page, subject->policy->info.count);
}

static ration_status read_tier(const struct subject *subject, struct value value,
                               ration_error *error)
{
    ration_policy *tier = subject->policy;
    tier->denies = is_one_of(value.text, "deny");
    if (tier->denies || is_one_of(value.text, "unlimited"))
        return RATION_OK;
    if (strpbrk(value.text, "0123456789") == NULL)
        return fail(error, RATION_INVALID,
                    "\"%s\" is not understood; write limits such as 1000/min, unlimited or deny",
                    SHOWN(value.text));
    return rules_read(value, tier, error);
}

static void write_tier(struct page *page, const struct subject *subject)
{
    const ration_policy *tier = subject->policy;
    if (tier->rule_count == 0)
        page_put(page, tier->denies ? "deny" : "unlimited");
    rules_write(page, tier);
}

static ration_status read_tiers(const struct subject *subject, struct value value,
                                ration_error *error)
{
    return file_name_read(value, subject->config, &subject->policy->tiers_path, error);
}

static void write_tiers(struct page *page, const struct subject *subject)
{
    text_write(page, subject->policy->tiers_path);
}

/* ---- [server] -------------------------------------------------------------------------------- */

static ration_status read_listen(const struct subject *subject, struct value value,
                                 ration_error *error)
{
    return listen_read(value, subject->config, error);
}

static void write_listen(struct page *page, const struct subject *subject)
{
    text_write(page, subject->config->server.listen);
}

static ration_status read_token(const struct subject *subject, struct value value,
                                ration_error *error)
{
    TRY(free_text_check(value, error));
    return token_set(subject->config, value.text, error);
}

static void write_token(struct page *page, const struct subject *subject)
{
    if (subject->config->server.token != NULL && subject->config->token_file == NULL)
        page_put(page, MASK);
}

static ration_status read_token_file(const struct subject *subject, struct value value,
                                     ration_error *error)
{
    TRY(file_name_read(value, subject->config, &subject->config->token_file, error));
    return token_load(subject->config, error);
}

static void write_token_file(struct page *page, const struct subject *subject)
{
    text_write(page, subject->config->token_file);
}

static ration_status read_trusted_proxies(const struct subject *subject, struct value value,
                                          ration_error *error)
{
    ration_config *config = subject->config;
    config->trusted.count = 0;
    if (value.text[strspn(value.text, "0123456789")] == '\0')
        return number_read(value.text, 0, MAX_HOPS, &config->trusted_hops, error);
    return networks_read(value, &config->owned, &config->trusted, error);
}

static void write_trusted_proxies(struct page *page, const struct subject *subject)
{
    if (subject->config->trusted_hops > 0)
        page_put_number(page, subject->config->trusted_hops);
    else
        networks_write(page, subject->config->trusted);
}

static ration_status read_address_header(const struct subject *subject, struct value value,
                                         ration_error *error)
{
    struct span name = span_of(value.text);
    if (!span_is_name(name))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not the name of a header, such as X-Forwarded-For, Forwarded or "
                    "CF-Connecting-IP",
                    SHOWN(value.text));
    subject->config->server.address_header = value.text;
    subject->config->address_form = span_is(name, "Forwarded")                   ? ADDRESS_RFC_7239
                                    : span_is(name, "CloudFront-Viewer-Address") ? ADDRESS_WITH_PORT
                                                                                 : ADDRESS_PLAIN;
    return RATION_OK;
}

static void write_address_header(struct page *page, const struct subject *subject)
{
    page_put(page, subject->config->server.address_header);
}

static ration_status read_access_log(const struct subject *subject, struct value value,
                                     ration_error *error)
{
    return file_name_read(value, subject->config, &subject->config->server.access_log, error);
}

static void write_access_log(struct page *page, const struct subject *subject)
{
    text_write(page, subject->config->server.access_log);
}

static ration_status read_log_format(const struct subject *subject, struct value value,
                                     ration_error *error)
{
    if (!value.quoted && (*value.text == ';' || *value.text == '#'))
        return fail(error, RATION_INVALID, "put a value that starts with ; or # in quotes");
    subject->config->server.log_format = value.text;
    return control_codes_check(value.text, error);
}

static void write_log_format(struct page *page, const struct subject *subject)
{
    text_write(page, subject->config->server.log_format);
}

static ration_status read_workers(const struct subject *subject, struct value value,
                                  ration_error *error)
{
    const char *number = is_one_of(value.text, "auto") ? "0" : value.text;
    return number_read(number, 0, MAX_WORKERS, &subject->config->server.workers, error);
}

static void write_workers(struct page *page, const struct subject *subject)
{
    if (subject->config->server.workers == 0)
        page_put(page, "auto");
    else
        page_put_number(page, subject->config->server.workers);
}

static ration_status read_max_connections(const struct subject *subject, struct value value,
                                          ration_error *error)
{
    return number_read(value.text, 1, MAX_CONNECTIONS, &subject->config->server.max_connections,
                       error);
}

static void write_max_connections(struct page *page, const struct subject *subject)
{
    page_put_number(page, subject->config->server.max_connections);
}

static ration_status read_idle_timeout(const struct subject *subject, struct value value,
                                       ration_error *error)
{
    int64_t *timeout_us = &subject->config->server.idle_timeout_us;
    TRY(ration_duration_parse(value.text, timeout_us, error));
    if (*timeout_us < RATION_MILLISECOND || *timeout_us > RATION_DAY)
        return fail(error, RATION_INVALID, "it must be 1ms to 1d");
    return RATION_OK;
}

static void write_idle_timeout(struct page *page, const struct subject *subject)
{
    duration_write(page, subject->config->server.idle_timeout_us);
}

/* In the order of ration_headers. */
static const char *const headers_words[] = {"ietf-11", "ietf-12", "x-ratelimit", "none", NULL};

static ration_status read_headers(const struct subject *subject, struct value value,
                                  ration_error *error)
{
    int index;
    TRY(choice_read(value.text, headers_words, "ietf-11, ietf-12, x-ratelimit or none", &index,
                    error));
    subject->config->server.headers = (ration_headers)index;
    return RATION_OK;
}

static void write_headers(struct page *page, const struct subject *subject)
{
    page_put(page, headers_words[subject->config->server.headers]);
}

/* ---- The table ------------------------------------------------------------------------------- */

#define AS_THE_URL_SAYS "as the store's URL says, else error"

const struct setting settings[] = {
    {SECTION_STORE, "url", NULL, read_url, write_url,
     "$RATION_STORE, else the user's default file"},
    {SECTION_STORE, "on_failure", NULL, read_on_failure, write_on_failure, AS_THE_URL_SAYS},

    {SECTION_POLICY, "limits", NULL, read_limits, write_limits, NULL},
    {SECTION_POLICY, "wait", "0", read_wait, write_wait, NULL},
    {SECTION_POLICY, "shadow", "false", read_shadow, write_shadow, NULL},
    {SECTION_POLICY, "on_failure", NULL, read_on_failure, write_on_failure, AS_THE_URL_SAYS},
    {SECTION_POLICY, "penalty", NULL, read_penalty, write_penalty, NULL},
    {SECTION_POLICY, "penalty_memory", "1d", read_penalty_memory, write_penalty_memory, NULL},
    {SECTION_POLICY, "match", NULL, read_match, write_match, NULL},
    {SECTION_POLICY, "skip", NULL, read_skip, write_skip, NULL},
    {SECTION_POLICY, "match_header", NULL, read_match_header, write_match_header, NULL},
    {SECTION_POLICY, "refund", NULL, read_refund, write_refund, NULL},
    {SECTION_POLICY, "count", NULL, read_count, write_count, NULL},
    {SECTION_POLICY, "key", "ip", read_key, write_key,
     "ip, unless middleware gives a key of its own"},
    {SECTION_POLICY, "exempt", "none", read_exempt, write_exempt, NULL},
    {SECTION_POLICY, "ipv4_prefix", NULL, read_ipv4_prefix, write_ipv4_prefix, NULL},
    {SECTION_POLICY, "ipv6_prefix", NULL, read_ipv6_prefix, write_ipv6_prefix, NULL},
    {SECTION_POLICY, "tier.", NULL, read_tier, write_tier, NULL},
    {SECTION_POLICY, "tiers", NULL, read_tiers, write_tiers, NULL},

    {SECTION_SERVER, "listen", "127.0.0.1:8429", read_listen, write_listen, NULL},
    {SECTION_SERVER, "token", NULL, read_token, write_token, "none"},
    {SECTION_SERVER, "token_file", NULL, read_token_file, write_token_file, NULL},
    {SECTION_SERVER, "trusted_proxies", "127.0.0.0/8, ::1", read_trusted_proxies,
     write_trusted_proxies, NULL},
    {SECTION_SERVER, "address_header", "X-Forwarded-For", read_address_header, write_address_header,
     NULL},
    {SECTION_SERVER, "exempt", "none", read_exempt, write_exempt, NULL},
    {SECTION_SERVER, "ipv4_prefix", "32", read_ipv4_prefix, write_ipv4_prefix, NULL},
    {SECTION_SERVER, "ipv6_prefix", "64", read_ipv6_prefix, write_ipv6_prefix, NULL},
    {SECTION_SERVER, "access_log", NULL, read_access_log, write_access_log, NULL},
    {SECTION_SERVER, "log_format", NULL, read_log_format, write_log_format, NULL},
    {SECTION_SERVER, "workers", "auto", read_workers, write_workers, NULL},
    {SECTION_SERVER, "max_connections", "10000", read_max_connections, write_max_connections, NULL},
    {SECTION_SERVER, "idle_timeout", "75s", read_idle_timeout, write_idle_timeout, NULL},
    {SECTION_SERVER, "headers", "ietf-11", read_headers, write_headers, NULL},
    {0},
};
_Static_assert(sizeof settings / sizeof *settings <= MAX_SETTINGS, "raise MAX_SETTINGS");
