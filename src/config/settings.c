#include "config/settings.h"

#include "base/error.h"
#include "base/scan.h"
#include "config/store_url.h"

#include <stdlib.h>

#define MAX_TOKEN_LEN 4096
#define MAX_WORKERS 1024
#define MAX_CONNECTIONS 1000000

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NETWORK_SEPARATORS ", \t\xc2\xa0"

const char *const headers_words[] = {"ietf-11", "ietf-12", "x-ratelimit", "none", NULL};

/* ---- Kinds of value -------------------------------------------------------------------------- */

static ration_status read_choice(const char *text, const char *const *words, const char *choices,
                                 int *index, ration_error *error)
{
    for (*index = 0; words[*index] != NULL; ++*index)
        if (is_one_of(text, words[*index]))
            return RATION_OK;
    return fail(error, RATION_INVALID, "\"%s\" is not understood; write %s", SHOWN(text), choices);
}

static ration_status read_number(const char *text, int64_t min, int64_t max, int64_t *number,
                                 ration_error *error)
{
    if (!is_number_within(text, min, max, number))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not a whole number from %lld to %lld, without separators",
                    SHOWN(text), (long long)min, (long long)max);
    return RATION_OK;
}

/* For text that could itself hold a ";" or "#", or that people expect a shell to fill in. */
static ration_status check_free_text(struct value value, ration_error *error)
{
    if (!value.quoted && *value.comment != '\0' && strchr(" \t;#", value.comment[1]) == NULL)
        return fail(error, RATION_INVALID,
                    "the %c could start a comment or belong to the value; put a space after it, "
                    "or the value in quotes",
                    *value.comment);
    if (!value.quoted && (*value.text == '"' || *value.text == '\''))
        return fail(error, RATION_INVALID, "text follows the closing quote");
    if (strstr(value.text, "${") != NULL)
        return fail(error, RATION_INVALID, "${...} is not expanded; write the value itself");
    return RATION_OK;
}

/* "a ; b" may be meant as a list, and its second half must not vanish. */
static ration_status list_or_comment(ration_error *error)
{
    return fail(error, RATION_INVALID,
                "what follows the ; could be a comment or more of the list; write , to go on "
                "with the list, or # for a comment");
}

static ration_status read_networks(struct value value, struct network **networks, size_t *count,
                                   ration_error *error)
{
    if (*value.comment == ';') {
        const char *next = value.comment + 1;
        ration_address address;
        scan_peek(&next);
        if (address_read(next, strcspn(next, "/;" NETWORK_SEPARATORS), &address))
            return list_or_comment(error);
    }
    *count = 0;
    if (is_one_of(value.text, "none"))
        return RATION_OK;
    size_t room = 1;
    for (const char *mark = value.text; (mark = strpbrk(mark, NETWORK_SEPARATORS)) != NULL; mark++)
        room++;
    free(*networks);
    *networks = calloc(room, sizeof **networks);
    if (*networks == NULL)
        return fail_no_memory(error);
    for (char *item; (item = strsep(&value.text, NETWORK_SEPARATORS)) != NULL;)
        if (*item != '\0')
            TRY(network_parse(unquote(item), &(*networks)[(*count)++], error));
    return *count > 0 ? RATION_OK : fail(error, RATION_INVALID, "the list is empty; write none");
}

/* ---- Settings of more than one section ------------------------------------------------------- */

static ration_status read_on_failure(const struct target *target, struct value value,
                                     ration_error *error)
{
    int index;
    TRY(read_choice(value.text, on_failure_words, "error, accept, refuse or local", &index, error));
    *(target->policy != NULL ? &target->policy->on_failure : &target->config->on_failure) =
        (ration_on_failure)(RATION_ON_FAILURE_ERROR + index);
    return RATION_OK;
}

static ration_status read_ipv6_prefix(const struct target *target, struct value value,
                                      ration_error *error)
{
    int64_t bits;
    TRY(read_number(value.text + (*value.text == '/'), 1, 128, &bits, error));
    *(target->policy != NULL ? &target->policy->ipv6_prefix : &target->config->ipv6_prefix) =
        (int)bits;
    return RATION_OK;
}

/* ---- [store] --------------------------------------------------------------------------------- */

static ration_status read_url(const struct target *target, struct value value, ration_error *error)
{
    TRY(check_free_text(value, error));
    return store_url_read(value.text, target->directory, &target->config->store_url,
                          &target->config->masked_store_url, error);
}

/* ---- [policy NAME] --------------------------------------------------------------------------- */

/* Cuts the first rule off a list. A comma between digits stays in the rule, whose parser explains
 * what is wrong with "1,000/h", unless it parts a burst from another rule. */
static char *next_rule(char **list)
{
    char *rule = *list;
    char *comma = strchrnul(rule, ',');
    if (*comma == ',' && comma > rule && is_digit(comma[-1]) && is_digit(comma[1])) {
        bool after_period = memchr(rule, '/', (size_t)(comma - rule)) != NULL;
        bool before_rule = comma[1 + strspn(comma + 1, "0123456789")] == '/';
        if (!after_period || !before_rule)
            comma = strchrnul(comma + 1, ',');
    }
    *list = comma + (*comma == ',');
    *comma = '\0';
    return unquote(trim(rule));
}

static bool starts_with_rule(const char *text)
{
    char *first = strndup(text, strcspn(text, ",;"));
    ration_rule rule;
    bool found = first == NULL || ration_rule_parse(first, &rule, NULL) == RATION_OK;
    free(first);
    return found;
}

static ration_status read_limits(const struct target *target, struct value value,
                                 ration_error *error)
{
    if (*value.comment == ';' && starts_with_rule(value.comment + 1))
        return list_or_comment(error);
    ration_policy *policy = target->policy;
    while (*value.text != '\0') {
        const char *text = next_rule(&value.text);
        if (*text == '\0')
            continue;
        if (policy->rule_count == RATION_MAX_LIMITS)
            return fail(error, RATION_INVALID, "a policy has at most %d rules", RATION_MAX_LIMITS);
        TRY(ration_rule_parse(text, &policy->rules[policy->rule_count++], error));
    }
    return RATION_OK;
}

static ration_status read_wait(const struct target *target, struct value value, ration_error *error)
{
    return ration_duration_parse(value.text, &target->policy->wait_us, error);
}

static ration_status read_shadow(const struct target *target, struct value value,
                                 ration_error *error)
{
    static const char *const words[] = {"false no off 0", "true yes on 1", NULL};
    int index;
    TRY(read_choice(value.text, words, "true or false", &index, error));
    target->policy->shadow = index == 1;
    return RATION_OK;
}

static ration_status read_key(const struct target *target, struct value value, ration_error *error)
{
    if (is_one_of(value.text, "ip"))
        return RATION_OK;
    const char *name = value.text;
    if (!scan_word(&name, "header") || !scan_mark(&name, ':') || scan_peek(&name) == '\0' ||
        name[strspn(name, LETTERS_AND_DIGITS "-_.")] != '\0')
        return fail(error, RATION_INVALID,
                    "\"%s\" is not understood; write ip, or header:NAME as in header:X-Api-Key",
                    SHOWN(value.text));
    target->policy->key_header = value.text + (name - value.text);
    return RATION_OK;
}

static ration_status read_exempt(const struct target *target, struct value value,
                                 ration_error *error)
{
    return read_networks(value, &target->policy->exempt, &target->policy->exempt_count, error);
}

/* ---- [server] -------------------------------------------------------------------------------- */

static ration_status read_listen(const struct target *target, struct value value,
                                 ration_error *error)
{
    const char *text = value.text;
    const char *colon = strrchr(text, ':');
    size_t host_len = colon != NULL ? (size_t)(colon - text) : 0;
    ration_address address;
    bool named = host_len > 0 && strspn(text, LETTERS_AND_DIGITS "-_.") == host_len;
    bool bracketed = host_len > 2 && *text == '[' && colon[-1] == ']' &&
                     address_read(text + 1, host_len - 2, &address);
    int64_t port;
    if (!(named || bracketed) || !is_digit(colon[1]) ||
        !is_number_within(colon + 1, 0, UINT16_MAX, &port))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not HOST:PORT; write 127.0.0.1:8429 or [::1]:8429", SHOWN(text));
    target->config->server.listen = text;
    return RATION_OK;
}

static ration_status read_token(const struct target *target, struct value value,
                                ration_error *error)
{
    TRY(check_free_text(value, error));
    size_t len = 0;
    while (value.text[len] > ' ' && value.text[len] <= '~')
        len++;
    if (value.text[len] != '\0' || len > MAX_TOKEN_LEN)
        return fail(error, RATION_INVALID,
                    "it must fit an HTTP header: up to %d ASCII characters, without spaces",
                    MAX_TOKEN_LEN);
    target->config->server.token = value.text;
    return RATION_OK;
}

static ration_status read_trusted_proxies(const struct target *target, struct value value,
                                          ration_error *error)
{
    return read_networks(value, &target->config->trusted, &target->config->trusted_count, error);
}

static ration_status read_workers(const struct target *target, struct value value,
                                  ration_error *error)
{
    if (is_one_of(value.text, "auto"))
        return RATION_OK;
    return read_number(value.text, 0, MAX_WORKERS, &target->config->server.workers, error);
}

static ration_status read_max_connections(const struct target *target, struct value value,
                                          ration_error *error)
{
    return read_number(value.text, 1, MAX_CONNECTIONS, &target->config->server.max_connections,
                       error);
}

static ration_status read_idle_timeout(const struct target *target, struct value value,
                                       ration_error *error)
{
    int64_t *timeout_us = &target->config->server.idle_timeout_us;
    TRY(ration_duration_parse(value.text, timeout_us, error));
    if (*timeout_us < RATION_MILLISECOND || *timeout_us > RATION_DAY)
        return fail(error, RATION_INVALID, "it must be 1ms to 1d");
    return RATION_OK;
}

static ration_status read_headers(const struct target *target, struct value value,
                                  ration_error *error)
{
    int index;
    TRY(read_choice(value.text, headers_words, "ietf-11, ietf-12, x-ratelimit or none", &index,
                    error));
    target->config->server.headers = (ration_headers)index;
    return RATION_OK;
}

const struct setting settings[] = {
    {SECTION_STORE, "url", read_url},
    {SECTION_STORE, "on_failure", read_on_failure},
    {SECTION_POLICY, "limits", read_limits},
    {SECTION_POLICY, "wait", read_wait},
    {SECTION_POLICY, "shadow", read_shadow},
    {SECTION_POLICY, "on_failure", read_on_failure},
    {SECTION_POLICY, "key", read_key},
    {SECTION_POLICY, "exempt", read_exempt},
    {SECTION_POLICY, "ipv6_prefix", read_ipv6_prefix},
    {SECTION_SERVER, "listen", read_listen},
    {SECTION_SERVER, "token", read_token},
    {SECTION_SERVER, "trusted_proxies", read_trusted_proxies},
    {SECTION_SERVER, "ipv6_prefix", read_ipv6_prefix},
    {SECTION_SERVER, "workers", read_workers},
    {SECTION_SERVER, "max_connections", read_max_connections},
    {SECTION_SERVER, "idle_timeout", read_idle_timeout},
    {SECTION_SERVER, "headers", read_headers},
};

ration_status setting_read(const struct setting *setting, const struct target *target,
                           struct value value, ration_error *error)
{
    if (*value.text == '\0')
        return fail(error, RATION_INVALID, "it has no value; %s",
                    *value.comment != '\0' ? "put one that starts with ; or # in quotes"
                                           : "give one on the same line, or remove the line");
    return setting->read(target, value, error);
}
