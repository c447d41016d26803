/* A policy file as it was understood. But for its secrets, the text reads back the same. */
#include "config/settings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct page {
    char *text;
    size_t size;
    size_t len; /* of the whole, which may be more than fits */
};

__attribute__((format(printf, 2, 3))) static void put(struct page *page, const char *format, ...)
{
    size_t room = page->len < page->size ? page->size - page->len : 0;
    va_list arguments;
    va_start(arguments, format);
    page->len +=
        (size_t)vsnprintf(room > 0 ? page->text + page->len : NULL, room, format, arguments);
    va_end(arguments);
}

static void put_on_failure(struct page *page, ration_on_failure on_failure)
{
    if (on_failure == RATION_ON_FAILURE_UNSET)
        put(page, "# on_failure: as the store's URL says, else error\n");
    else
        put(page, "on_failure = %s\n", on_failure_words[on_failure - RATION_ON_FAILURE_ERROR]);
}

static void put_networks(struct page *page, const char *name, const struct network *networks,
                         size_t count)
{
    put(page, "%s = ", name);
    for (size_t i = 0; i < count; i++) {
        char text[RATION_TEXT_SIZE];
        network_format(&networks[i], text);
        put(page, "%s%s", i > 0 ? ", " : "", text);
    }
    put(page, "%s\n", count == 0 ? "none" : "");
}

static void put_store(struct page *page, const ration_config *config)
{
    put(page, "[store]\n");
    if (config->masked_store_url != NULL)
        put(page, "url = %s\n", config->masked_store_url);
    else
        put(page, "# url: $RATION_STORE, else the user's default file\n");
    put_on_failure(page, config->on_failure);
}

static void put_policy(struct page *page, const ration_policy *policy)
{
    char text[RATION_TEXT_SIZE];
    put(page, "\n[policy %s]\nlimits = ", policy->scope.name);
    for (size_t i = 0; i < policy->rule_count; i++)
        put(page, "%s%s", i > 0 ? ", " : "", ration_rule_format(&policy->rules[i], text));
    put(page, "\nwait = %s\n", ration_duration_format(policy->wait_us, text));
    put(page, "shadow = %s\n", policy->shadow ? "true" : "false");
    put_on_failure(page, policy->on_failure);
    if (policy->key_header != NULL)
        put(page, "key = header:%s\n", policy->key_header);
    else
        put(page, "key = ip\n");
    put_networks(page, "exempt", policy->exempt, policy->exempt_count);
    put(page, "ipv6_prefix = %d\n", policy->ipv6_prefix);
}

static void put_server(struct page *page, const ration_config *config)
{
    const ration_server_settings *server = &config->server;
    char text[RATION_TEXT_SIZE];
    put(page, "\n[server]\nlisten = %s\n", server->listen);
    put(page, "%s\n", server->token != NULL ? "token = " MASK : "# token: none");
    put_networks(page, "trusted_proxies", config->trusted, config->trusted_count);
    put(page, "ipv6_prefix = %d\n", config->ipv6_prefix);
    if (server->workers != 0)
        put(page, "workers = %" PRId64 "\n", server->workers);
    else
        put(page, "workers = auto\n");
    put(page, "max_connections = %" PRId64 "\n", server->max_connections);
    put(page, "idle_timeout = %s\n", ration_duration_format(server->idle_timeout_us, text));
    put(page, "headers = %s\n", headers_words[server->headers]);
}

size_t ration_config_format(const ration_config *config, char *text, size_t size)
{
    struct page page = {.text = text, .size = size};
    put_store(&page, config);
    for (size_t i = 0; i < config->policy_count; i++)
        put_policy(&page, &config->policies[i]->policy);
    put_server(&page, config);
    return page.len;
}
